"""Raw text and images → numbers, fitted on both domains and without labels."""

from daframe.encoders.auto import choose, surroundings
from daframe.encoders.base import Encoder, Values

__all__ = ["Encoder", "Values", "choose", "surroundings"]
