"""Steps of the default method that improve the target's class probabilities after the vote."""

from daframe.refiners.base import Refiner, TargetSample

__all__ = ["Refiner", "TargetSample"]
