"""The estimators."""

from daframe.methods.base import Method, SimilarityMethod

__all__ = ["Method", "SimilarityMethod"]
