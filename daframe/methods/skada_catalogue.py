"""SKADA's shallow methods for classification, and the values that are tried for their main parameters."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Entry:
    """One of SKADA's methods.

    Attributes
    ----------
    path
        Its class. One whose name ends in "Adapter" goes before a classifier, and any other wraps one.
    grid
        Values for its parameters, the preferred one first.
    maps_target
        It changes the target's rows too, so prediction needs it.
    pairwise
        Its memory grows with the square of the rows.
    """

    path: str
    grid: dict[str, list[Any]] = field(default_factory=dict)
    maps_target: bool = False
    pairwise: bool = True
    needs_torch: bool = False

    @property
    def is_adapter(self) -> bool:
        return self.path.endswith("Adapter")


COMPONENTS = {"n_components": [20, 5, 50]}
METRICS = {"metric": ["sqeuclidean", "cosine"]}

CATALOGUE = {
    "LinearOTMapping": Entry("skada._mapping.LinearOTMappingAdapter", {"reg": [1e-8, 0.1, 1.0]}, pairwise=False),
    "OTMapping": Entry("skada._mapping.OTMappingAdapter", METRICS),
    # Sinkhorn's iteration underflows unless the costs are near 1, which the median and the cosine see to.
    "EntropicOTMapping": Entry(
        "skada._mapping.EntropicOTMappingAdapter", {"reg_e": [0.1, 0.03, 1.0], "norm": ["median"]}
    ),
    "ClassRegularizerOTMapping": Entry(
        "skada._mapping.ClassRegularizerOTMappingAdapter", {"reg_cl": [0.1, 1.0], "reg_e": [0.1], "metric": ["cosine"]}
    ),
    "CORAL": Entry("skada._mapping.CORALAdapter", {"reg": ["auto", 0.1, 0.9]}, maps_target=True, pairwise=False),
    "MultiLinearMongeAlignment": Entry(
        "skada._mapping.MultiLinearMongeAlignmentAdapter", maps_target=True, pairwise=False
    ),
    "MMDLSConSMapping": Entry(
        "skada._mapping.MMDLSConSMappingAdapter", {"gamma": [0.1, 1.0], "max_iter": [20]}, needs_torch=True
    ),
    "SubspaceAlignment": Entry(
        "skada._subspace.SubspaceAlignmentAdapter", COMPONENTS, maps_target=True, pairwise=False
    ),
    "TransferComponentAnalysis": Entry(
        "skada._subspace.TransferComponentAnalysisAdapter", COMPONENTS, maps_target=True
    ),
    "TransferJointMatching": Entry("skada._subspace.TransferJointMatchingAdapter", COMPONENTS, maps_target=True),
    "TransferSubspaceLearning": Entry(
        "skada._subspace.TransferSubspaceLearningAdapter", COMPONENTS, maps_target=True, needs_torch=True
    ),
    "KMMReweight": Entry("skada._reweight.KMMReweightAdapter"),
    "KLIEPReweight": Entry("skada._reweight.KLIEPReweightAdapter", {"gamma": ["scale", 0.1, 1.0]}),
    "DensityReweight": Entry("skada._reweight.DensityReweightAdapter"),
    "GaussianReweight": Entry("skada._reweight.GaussianReweightAdapter"),
    "DiscriminatorReweight": Entry("skada._reweight.DiscriminatorReweightAdapter"),
    "NearestNeighborReweight": Entry(
        "skada._reweight.NearestNeighborReweightAdapter", {"laplace_smoothing": [False, True]}
    ),
    "MMDTarSReweight": Entry("skada._reweight.MMDTarSReweightAdapter", {"gamma": [1.0, 0.1, 10.0]}),
    # SKADA's default of 200 steps stops the network simplex long before the optimum.
    "OTLabelProp": Entry("skada._ot.OTLabelPropAdapter", METRICS | {"n_iter_max": [100_000]}),
    "JCPOTLabelProp": Entry("skada._ot.JCPOTLabelPropAdapter", {"reg": [0.1, 0.03], "metric": ["cosine"]}),
    "JDOT": Entry("skada._ot.JDOTClassifier", {"alpha": [0.5, 0.1]}),
    "DASVM": Entry("skada._self_labeling.DASVMClassifier", pairwise=False),
    "Gradual": Entry("skada._gradual_da.GradualEstimator"),
}
#: SKADA's label-free scorers, and the validators that compute them.
SCORERS = {
    "CircularValidation": "skada_circular",
    "ImportanceWeightedScorer": "skada_importance_weighted",
    "PredictionEntropyScorer": "skada_entropy",
    "SoftNeighborhoodDensity": "skada_neighbourhood_density",
    "DeepEmbeddedValidation": "skada_deep_embedded",
    "MixValScorer": "skada_mixval",
    "MaNoScorer": "skada_mano",
}
