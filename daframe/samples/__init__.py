"""The samples that learners, aligners, quantifiers and refiners are given, and the statistics that they share."""

from daframe.samples.labelled import LabelledRows
from daframe.samples.pair import DomainPair

__all__ = ["DomainPair", "LabelledRows"]
