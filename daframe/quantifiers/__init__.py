"""Estimators of the target's class shares, for the default method."""

from daframe.quantifiers.base import Quantifier

__all__ = ["Quantifier"]
