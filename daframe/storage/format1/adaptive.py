"""Format 1's default method."""

from daframe.methods.adaptive import AdaptiveClassifier
from daframe.storage.format1.migrations import State, renamed, upgrades

renamed(
    "daframe",
    {
        "methods.adaptive.classifier.AdaptiveClassifier": "plugin:method=adaptive",
        "methods.adaptive.similarity.Embedded": "stored:embedded_similarity",
        "transfer.embedding.Embedding": "stored:embedding",
        "transfer.embedding.Scaling": "stored:scaling",
        "diagnostics.accuracy.AccuracyEstimate": "stored:accuracy_estimate",
    },
)


@upgrades(AdaptiveClassifier)
def _predicts_with_its_similarity(state: State) -> State:
    """It kept only the similarity classifier, and read a single decision value s as the two scores −s and s."""
    sharpness = state["sharpness_"] * (2 if len(state["classes_"]) == 2 else 1)
    return state | {"vote_": None, "predictor_": "similarity", "sharpness_": sharpness, "findings_": []}
