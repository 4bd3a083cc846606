"""The default method."""

from daframe.methods.adaptive.classifier import AdaptiveClassifier

__all__ = ["AdaptiveClassifier"]
