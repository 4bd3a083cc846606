"""How far apart two samples lie, without their labels."""

from daframe.divergences.base import Divergence
from daframe.divergences.ratio import log_density_ratio

__all__ = ["Divergence", "log_density_ratio"]
