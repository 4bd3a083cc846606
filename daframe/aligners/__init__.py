"""Maps of the target onto the source, for the default method."""

from daframe.aligners.base import Aligner, Identity
from daframe.samples import DomainPair

__all__ = ["Aligner", "DomainPair", "Identity"]
