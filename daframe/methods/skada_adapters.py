"""SKADA's shallow methods, for comparison. They need the extra `daframe[skada]`."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from daframe.arrays import Array, Matrix, dense, require_memory, varying_columns
from daframe.errors import DaframeError, unknown
from daframe.methods.base import Method
from daframe.methods.scikit_learn import decision_values
from daframe.registry import register
from daframe.task import Task

C_VALUES = [1.0, 0.1, 10.0, 100.0]
#: SKADA's adapters, by their names less "Adapter", each with values of its main parameter.
ADAPTERS: dict[str, dict[str, list[Any]]] = {
    "LinearOTMapping": {"reg": [1e-8, 0.1, 1.0]},
    "OTMapping": {},
    "EntropicOTMapping": {"reg_e": [0.1, 0.03, 1.0]},
    "ClassRegularizerOTMapping": {"reg_cl": [0.1, 0.01, 1.0]},
    "CORAL": {"reg": ["auto", 0.1, 0.9]},
    "SubspaceAlignment": {"n_components": [20, 5, 50]},
    "TransferComponentAnalysis": {"n_components": [20, 5, 50]},
    "KMMReweight": {},
    "KLIEPReweight": {"gamma": [1.0, 0.1, 10.0]},
    "DensityReweight": {},
    "GaussianReweight": {},
    "DiscriminatorReweight": {},
    "NearestNeighborReweight": {},
    "MMDTarSReweight": {"gamma": [1.0, 0.1, 10.0]},
}
#: SKADA's label-free scorers, and whether each needs probabilities.
SCORERS = {
    "CircularValidation": False,
    "ImportanceWeightedScorer": False,
    "PredictionEntropyScorer": True,
    "SoftNeighborhoodDensity": True,
    "DeepEmbeddedValidation": True,
    "MixValScorer": False,
}
SOURCE, TARGET, HIDDEN = 1, -1, -1


@contextmanager
def _skada() -> Iterator[Any]:
    """SKADA with the metadata routing that it needs. Importing it turns that on for good, unless inside this."""
    with config_context(enable_metadata_routing=True), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # One for each poor candidate of a grid.
        import skada

        yield skada


@register("method", "skada")
class Skada(Method):
    """One of SKADA's adapters before a classifier, tuned by one of SKADA's label-free scorers.

    Parameters
    ----------
    adapter : str
        One of `ADAPTERS`.
    classifier : {"svc", "logistic"}
    scorer : str or None
        One of `SCORERS`. With None nothing is tuned, and the first value of each parameter is used.
    grid : mapping or None
        A value or a list for `C` or for parameters of the adapter, in place of the default ones.
    splits : int
        How many random splits of both domains score each candidate.

    Attributes
    ----------
    validation_ : list of dict
        Each candidate's settings and score; empty if nothing was tuned.
    """

    stored_types = (
        "skada._mapping.CORALAdapter",
        "skada._subspace.SubspaceAlignmentAdapter",
        "skada._subspace.TransferComponentAnalysisAdapter",
    )

    #: A mask of the columns that aren't constant. The others would change SVC's width, and make covariances singular.
    columns_: Array | None = None

    def __init__(
        self,
        adapter: str = "LinearOTMapping",
        *,
        classifier: str = "svc",
        scorer: str | None = "CircularValidation",
        grid: Any = None,
        splits: int = 3,
        preprocessor: Any = None,
        random_state: Any = None,
    ) -> None:
        self.adapter = adapter
        self.classifier = classifier
        self.scorer = scorer
        self.grid = grid
        self.splits = splits
        self.preprocessor = preprocessor
        self.random_state = random_state

    def check_parts(self) -> None:
        if find_spec("skada") is None:
            raise DaframeError("method=skada needs SKADA: pip install 'daframe[skada]'.")
        for key, valid in (("adapter", ADAPTERS), ("classifier", ("svc", "logistic")), ("scorer", (*SCORERS, None))):
            if getattr(self, key) not in valid:
                raise unknown(f"method.{key}", getattr(self, key), valid)
        if self.scorer and SCORERS[self.scorer] and self.classifier == "svc":
            raise DaframeError(f"{self.scorer} needs probabilities, which SVC lacks. Set method.classifier=logistic.")
        if not isinstance(self.grid, Mapping | None):
            raise DaframeError(f"method.grid must map parameters to values, not {self.grid!r}.")

    def _fit(self, task: Task) -> None:
        if task.X_target is None:
            raise DaframeError("method=skada needs unlabelled target rows: call fit(X, y, X_target=...).")
        if np.ptp(task.weights):
            raise DaframeError("method=skada takes no sample weights.")
        n, n_target, width = *(X.shape[0] for X in (task.X, task.X_target)), task.X.shape[1]
        pairwise = 0 if self.adapter in ("LinearOTMapping", "CORAL", "SubspaceAlignment") else (n + n_target) ** 2
        require_memory(4 * ((n + n_target + width) * width + pairwise), "method=skada", "Use fewer rows or columns.")
        self.columns_ = varying_columns(task.X, task.X_target)
        X = np.vstack([dense(task.X), dense(task.X_target)])[:, self.columns_]
        y = np.append(task.y, np.full(n_target, HIDDEN))
        domains = np.repeat([SOURCE, TARGET], [n, n_target])
        with _skada() as skada:
            try:
                pipeline = self._tuned(skada, X, y, domains, task.seed).fit(X, y, sample_domain=domains)
            except ValueError as error:
                raise DaframeError(f"SKADA's {self.adapter} failed: {error}") from error
            adapter, self.classifier_ = (step.get_estimator() for _, step in pipeline.steps)
        # The routing requests refer back to the classifier, a cycle, which a saved model can't hold.
        del self.classifier_._metadata_request
        # The other adapters only move or weigh source rows, so prediction doesn't need them.
        self.adapter_ = adapter if f"{type(adapter).__module__}.{type(adapter).__name__}" in self.stored_types else None

    def _tuned(self, skada: Any, X: Array, y: Array, domains: Array, seed: int) -> Any:
        grid = {"C": C_VALUES} | ADAPTERS[self.adapter] | dict(self.grid or {})
        grid = {key: list(values) if isinstance(values, list | tuple) else [values] for key, values in grid.items()}
        if "n_components" in grid:
            grid["n_components"] = list(dict.fromkeys(min(count, X.shape[1]) for count in grid["n_components"]))
        first = {key: values[0] for key, values in grid.items()}
        classifier = SVC(break_ties=True) if self.classifier == "svc" else LogisticRegression(max_iter=1000)
        classifier.set_params(C=first.pop("C")).set_fit_request(sample_weight=True).set_score_request(
            sample_weight=True
        )
        try:
            adapter = getattr(skada, f"{self.adapter}Adapter")(**first)
        except TypeError as error:
            raise DaframeError(f"method.grid doesn't suit {self.adapter}: {error}") from error
        if "random_state" in adapter.get_params():
            adapter.set_params(random_state=seed)
        pipeline = skada.make_da_pipeline(("adapter", adapter), ("classifier", classifier))
        self.validation_: list[dict[str, Any]] = []
        if self.scorer is None:
            return pipeline
        grid = {f"{'classifier' if key == 'C' else 'adapter'}__{key}": values for key, values in grid.items()}
        splits = skada.model_selection.SourceTargetShuffleSplit(self.splits, test_size=0.3, random_state=seed)
        search = GridSearchCV(pipeline, grid, scoring=getattr(skada.metrics, self.scorer)(), cv=splits, refit=False)
        found = search.fit(X, y, sample_domain=domains).cv_results_
        if np.isnan(found["mean_test_score"]).all():
            raise DaframeError(f"{self.scorer} could score no candidate. Choose another method.scorer, or null.")
        for place, (settings, score) in enumerate(zip(found["params"], found["mean_test_score"], strict=True)):
            named = {key.partition("__")[2]: value for key, value in settings.items()}
            self.validation_.append(named | {"score": float(score), "selected": bool(place == search.best_index_)})
        return pipeline.set_params(**search.best_params_)

    def _decide(self, X: Matrix) -> Array:
        X = dense(X if self.columns_ is None else X[:, self.columns_])
        if self.adapter_ is not None:
            with _skada():
                X = self.adapter_.transform(X, sample_domain=np.full(len(X), TARGET))
        return decision_values(self.classifier_, X)
