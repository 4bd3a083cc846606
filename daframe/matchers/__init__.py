"""Ways to pair source rows with target rows."""

from daframe.matchers.base import Matcher, Pairs, SubsetMatcher, ToSimilarities
from daframe.matchers.perfect import Perfect
from daframe.matchers.subsets import Hungarian

__all__ = ["Hungarian", "Matcher", "Pairs", "Perfect", "SubsetMatcher", "ToSimilarities"]
