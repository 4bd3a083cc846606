"""The contract of a study."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from daframe.experiment.result import Result


class Study(ABC):
    """The tables and figures that a preset's sweep ends with. `study=NAME` chooses one, and it has no settings."""

    @abstractmethod
    def write(self, results: Sequence[Result], folder: Path) -> str:
        """Write the study's files.

        Parameters
        ----------
        results
            The runs, which must stay as they are. The command line can narrow a preset and jobs can fail, so any of the
            preset's runs may be absent, though not all.
        folder
            Where to write. It exists.

        Returns
        -------
        str
            The text to print.
        """
