"""Raw text and images → numbers, fitted on both domains and without labels."""

from daframe.encoders.auto import choose, outside_influences
from daframe.encoders.base import Encoder, Values

__all__ = ["Encoder", "Values", "choose", "outside_influences"]
