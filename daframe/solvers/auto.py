"""The default solver."""

from daframe.registry import register
from daframe.solvers.highs import Highs


@register("solver", "auto")
class Auto(Highs):
    """The fastest back end for the problem at hand."""
