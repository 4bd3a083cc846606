"""The search over a SimilarityClassifier's settings."""
