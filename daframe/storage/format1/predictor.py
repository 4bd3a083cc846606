"""Format 1's predictor, with its decision rule and drift reference, and the methods other than the default one."""

from daframe.storage.format1.migrations import renamed

renamed(
    "daframe",
    {
        "experiment.predictor.Predictor": "stored:predictor",
        "diagnostics.decision.Decision": "stored:decision",
        "diagnostics.drift.Drift": "stored:drift",
        "diagnostics.columns.Profile": "stored:profile",
        "diagnostics.projection.Projection": "stored:plane",
    },
)
renamed(
    "daframe.methods",
    {
        "baselines.ScikitLearn": "plugin:method=sklearn",
        "baselines.SourceOnly": "plugin:method=source_only",
        "baselines.TargetOracle": "plugin:method=target_oracle",
        "bounds.Chi2BoundClassifier": "plugin:method=bound_chi2",
        "bounds.GoodnessClassifier": "plugin:method=bilinear",
        "bounds.L1BoundClassifier": "plugin:method=bound_l1",
        "similarity_classifier.SimilarityClassifier": "plugin:method=sf",
        "skada_adapters.Skada": "plugin:method=skada",
    },
)
