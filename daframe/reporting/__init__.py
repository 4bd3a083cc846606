"""Results → figures, tables and HTML. Everything here is a function of Results alone."""

from daframe.reporting.headline import summary
from daframe.reporting.page import write_report
from daframe.reporting.sweep import write_sweep

__all__ = ["summary", "write_report", "write_sweep"]
