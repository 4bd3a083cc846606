"""Format 1's default method."""

from daframe.storage.format1.migrations import renamed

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
