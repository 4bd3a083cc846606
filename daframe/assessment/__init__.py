"""The estimates, findings, verdict and report for a model that is already fitted, by daframe or elsewhere."""

from daframe.assessment.api import assess
from daframe.assessment.report import Assessment

__all__ = ["Assessment", "assess"]
