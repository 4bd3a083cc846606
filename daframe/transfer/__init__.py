"""Class probabilities of target rows, without their labels, for the default method and the accuracy estimate."""

from daframe.transfer.opinion import Opinion, Recipe, consult

__all__ = ["Opinion", "Recipe", "consult"]
