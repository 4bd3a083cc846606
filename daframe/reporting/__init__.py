"""Results → figures, tables and HTML. Everything here is a function of Results alone."""

from daframe.reporting.figures import new_figure, save_figure
from daframe.reporting.headline import summary
from daframe.reporting.page import write_report
from daframe.reporting.studies import Study
from daframe.reporting.sweep import write_sweep
from daframe.reporting.tables import best_cells, save_table

__all__ = ["Study", "best_cells", "new_figure", "save_figure", "save_table", "summary", "write_report", "write_sweep"]
