"""Class probabilities for target rows, without their labels: what the default method and the accuracy estimate share."""

from daframe.transfer.opinion import Opinion, Recipe, consult

__all__ = ["Opinion", "Recipe", "consult"]
