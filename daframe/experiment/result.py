"""What an experiment yields."""

import json
import math
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import pandas as pd

from daframe.errors import DaframeError

FORMAT_VERSION = 1
_PLAIN = ("config", "metrics", "absent", "texts", "notes", "digests", "oracle")

Value = TypeVar("Value")


class AddOnly(dict[str, Value]):
    """A dictionary that refuses a second value for a name, so that no step can overwrite what an earlier one logged."""

    def __setitem__(self, name: str, value: Value) -> None:
        if name in self:
            raise KeyError(f"{name!r} is already in the result.")
        super().__setitem__(name, value)

    def update(self, *others: Any, **named: Value) -> None:
        for name, value in dict(*others, **named).items():
            self[name] = value

    def __ior__(self, other: Any) -> Self:  # type: ignore[override,misc]
        self.update(other)
        return self


@dataclass
class Result:
    """Everything that tracking and reports need. Figures are drawn from `tables` alone.

    Attributes
    ----------
    config
        The resolved configuration; each part is a mapping of `name` and its settings.
    metrics
        Finite numbers by name.
    absent
        For each metric that could not be computed, why.
    tables
        Evidence by name. A table named `curve/...` has its x values in the first column and one curve in each other.
    texts
        Sentences by name, such as `verdict`, or what a metric means in this run, under that metric's name.
    notes
        Sentences on the data that the user should read.
    digests
        A hash of each domain's content.
    oracle
        Target labels reached fitting or selection.
    predictions, predictor
        One row a target row, and the model that takes raw rows. They are stored beside the JSON form, not in it.
    run_id, folder
        Set by tracking.
    earlier_code
        Set by tracking: for each part whose plugin has been edited since this run, the version that ran.
    """

    config: dict[str, Any]
    metrics: dict[str, float] = field(default_factory=AddOnly)
    absent: dict[str, str] = field(default_factory=AddOnly)
    tables: dict[str, pd.DataFrame] = field(default_factory=AddOnly, repr=False)
    texts: dict[str, str] = field(default_factory=AddOnly, repr=False)
    notes: list[str] = field(default_factory=list)
    digests: dict[str, str] = field(default_factory=dict)
    oracle: bool = False
    predictions: pd.DataFrame | None = field(default=None, repr=False)
    predictor: Any = field(default=None, repr=False)
    run_id: str | None = None
    folder: str | None = None
    earlier_code: dict[str, str] = field(default_factory=dict)

    def log(self, name: str, value: float, if_infinite: str = "It is infinite.") -> None:
        """Record a metric, once. One that isn't finite is recorded as absent, as MLflow and JSON can't hold it.

        Parameters
        ----------
        name, value
            The metric's.
        if_infinite
            The reason to give for its absence if it is infinite.
        """
        if name in self.metrics or name in self.absent:
            raise KeyError(f"{name!r} is already in the result.")
        if math.isfinite(value):
            self.metrics[name] = float(value)
        else:
            self.absent[name] = "It is undefined on this data." if math.isnan(value) else if_infinite

    def to_json(self) -> str:
        """Write all but the predictions, the predictor and what tracking sets.

        Returns
        -------
        str
            The content of result.json.
        """
        tables = {
            name: json.loads(table.to_json(orient="split", index=False, double_precision=15, date_format="iso"))
            for name, table in self.tables.items()
        }
        return json.dumps({"format": FORMAT_VERSION, **{key: getattr(self, key) for key in _PLAIN}, "tables": tables})

    @classmethod
    def from_json(cls, text: str) -> "Result":
        """Read what `to_json` wrote, in this release or an earlier one.

        Parameters
        ----------
        text
            The content of result.json.

        Returns
        -------
        Result
        """
        stored = json.loads(text)
        if stored["format"] > FORMAT_VERSION:
            raise DaframeError(f"This result has format {stored['format']}, which needs a newer daframe.")
        tables = {name: pd.DataFrame(**table) for name, table in stored["tables"].items()}
        return cls(**{key: stored[key] for key in _PLAIN}, tables=tables)
