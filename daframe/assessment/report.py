"""What `assess` returns."""

from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from daframe.experiment.result import Result
from daframe.files import write_text
from daframe.reporting import score_tables, summary, write_report
from daframe.reporting.headline import sentences
from daframe.reporting.numbering import with_places

NOTEBOOK_HEIGHT = 800


@dataclass(frozen=True, repr=False)
class Assessment:
    """How a model can be expected to do on the target. It prints as a summary, and a notebook shows its report.

    Attributes
    ----------
    result
        Every metric, table and text, as a run has them.
    """

    result: Result

    @property
    def estimates(self) -> dict[str, tuple[float, float, float]]:
        """Each score on the target, estimated without its labels, with the ends of a 90% interval.

        The keys are accuracy, balanced_accuracy, auc, f1, precision, recall and brier.
        """
        return score_tables.estimates(self.result)

    @property
    def verdict(self) -> str:
        """Whether to rely on the model for these rows, and why."""
        return with_places(self.result, self.result.texts["verdict"])

    @property
    def findings(self) -> list[str]:
        """Sentences on how the domains differ, and on flaws in the data."""
        return [*sentences(self.result, "findings"), *sentences(self.result, "handled")]

    def to_html(self, path: str | Path | None = None) -> str:
        """The report, as one page that needs no network.

        Parameters
        ----------
        path : str or Path, optional
            A file to write it to as well.

        Returns
        -------
        str
            The page's HTML.
        """
        if path is not None:
            path = Path(path).expanduser()
            path.parent.mkdir(parents=True, exist_ok=True)
            write_text(path, self._page)
        return self._page

    @cached_property
    def _page(self) -> str:
        with TemporaryDirectory() as folder:
            return write_report(self.result, folder).read_text(encoding="utf-8")

    def __repr__(self) -> str:
        return summary(self.result)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook's.
        style = f"width: 100%; height: {NOTEBOOK_HEIGHT}px; border: 0"
        return f'<iframe title="daframe report" sandbox style="{style}" srcdoc="{escape(self._page)}"></iframe>'
