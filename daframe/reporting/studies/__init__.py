"""Studies: the tables and figures that a preset's sweep ends with."""

from daframe.reporting.studies.base import Study

__all__ = ["Study"]
