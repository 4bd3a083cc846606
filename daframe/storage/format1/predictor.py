"""Format 1's predictor, with its decision rule and drift reference, and the methods other than the default one."""

from typing import Any

from daframe.storage.format1.migrations import build, renamed, replaces

renamed(
    "daframe",
    {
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


@replaces("daframe.diagnostics.decision.Decision")
def _decision(state: dict[str, Any]) -> Any:
    """Its `unsure_below` was fitted to probabilities that no costs had weighted."""
    return build("stored:decision", state | {"weighs_unsure": False})


@replaces("daframe.experiment.predictor.Predictor")
def _predictor(state: dict[str, Any]) -> Any:
    """The fitted preparation stood beside the method, which now holds it."""
    method = state["method"]
    method.n_prepared_features_ = method.n_features_in_
    if (preprocessor := state.pop("preprocessor")) is not None:
        method.preprocessor_ = preprocessor
        vars(method).pop("feature_names_in_", None)  # They were those of the prepared rows.
    return build("stored:predictor", state)
