"""What the named benchmarks share: a choice of two domains, sampling and the preparation."""

from abc import abstractmethod
from itertools import permutations
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from daframe.arrays import Array, Rows
from daframe.datasets import classes
from daframe.datasets.base import Dataset, Domains
from daframe.datasets.resampling import USUAL_SHARE, sample_size, take
from daframe.errors import DaframeError, unknown
from daframe.preparation import Columns, Preparation, Projection, Scaler, TableEncoder, Width

Sample = tuple[Rows, Array]


class Benchmark(Dataset):
    """Public data with named domains. After the scaling, more than 130 columns are reduced to 100 by PCA.

    Parameters
    ----------
    source, target
        Two of `domains`.
    max_rows
        Each domain is cut to a random sample of this size.
    held_out
        The share of the target's rows that is set aside first, to be scored but not adapted on.
    resample
        The share of each domain that the seed draws, at most. By default, all at seed 0 and 0.8 at any other.
    """

    domains: ClassVar[tuple[Any, ...]]
    #: The domains that conventionally serve as the source, if not all do.
    sources: ClassVar[tuple[Any, ...]] = ()
    scaling: ClassVar[str] = "standard"
    #: For svmlight files, the index of the first feature.
    first_index: ClassVar[int] = 0

    def __init__(
        self,
        source: str | int,
        target: str | int,
        max_rows: int | None = None,
        held_out: float = 0.0,
        resample: float | None = None,
    ) -> None:
        self.source = source
        self.target = target
        self.max_rows = max_rows
        self.held_out = held_out
        self.resample = resample

    @abstractmethod
    def read(self, domain: Any) -> Sample:
        """All raw rows of a domain, and their labels."""

    def read_test(self, domain: Any) -> Sample | None:
        """A domain's conventional test set, if it has one."""
        return None

    def categories(self) -> dict[str, list[str]] | None:
        """All values of each category column, if they are fixed."""
        return None

    @classmethod
    def tasks(cls) -> list[dict[str, Any]]:
        """The settings of each source-target pair, for `pairs=all`."""
        pairs = permutations(cls.domains, 2)
        return [
            {"source": source, "target": target} for source, target in pairs if source in (cls.sources or cls.domains)
        ]

    def domain(self, name: object) -> Any:
        """The domain of that name, in any letter case."""
        for domain in self.domains:
            if str(domain) == str(name).lower():
                return domain
        raise unknown("domain", name, self.domains)

    def load(self, seed: int) -> Domains:
        source, target = self.domain(self.source), self.domain(self.target)
        if source == target:
            raise DaframeError(f"dataset.source and dataset.target are both {source}. Choose two of {self.domains}.")
        if not 0 <= self.held_out < 1 or (self.max_rows is not None and self.max_rows < 2):
            raise DaframeError("dataset.held_out must be from 0 to below 1, and dataset.max_rows at least 2.")
        source_rows, target_rows = self.read(source), self.read(target)
        (X, y), _ = self._draw(source_rows, 0, seed)
        (X_target, y_target), test = self._draw(target_rows, self.held_out, seed)
        shares = [len(y) / len(source_rows[1]), len(y_target) / len(target_rows[1])]
        if test is not None:
            shares.append(len(test[1]) / len(target_rows[1]))
        elif (test_rows := self.read_test(target)) is not None:
            test = self._draw(test_rows, 0, seed)[0]
            shares.append(len(test[1]) / len(test_rows[1]))
        notes: list[str] = []
        classes.compare(y, y_target, "target", notes)
        X_test, y_test = test or (None, None)
        return Domains(
            X,
            y,
            X_target,
            y_target,
            X_test,
            y_test,
            preprocessor=self._preparation(X),
            notes=notes,
            overlap=max(shares),
        )

    def _draw(self, sample: Sample, held_out: float, seed: int) -> tuple[Sample, Sample | None]:
        X, y = sample

        def rows_of(rows: Array) -> Sample:
            rows = np.sort(rows) if self.max_rows is None else rows[: self.max_rows]
            return take(X, rows), y[rows]

        order = np.random.default_rng(seed).permutation(len(y))
        kept = max(1, len(y) - round(held_out * len(y)))
        drawn = min(kept, sample_size(len(y), self._share(seed)))
        return rows_of(order[:drawn]), rows_of(order[kept:]) if kept < len(y) else None

    def _share(self, seed: int) -> float:
        """The default seed gives the whole benchmark, on which other people's figures are measured too."""
        if self.resample is not None:
            return self.resample
        return 1.0 if seed == 0 else USUAL_SHARE

    def _preparation(self, X: Rows) -> Preparation:
        steps: list[tuple[str, Any]]
        if isinstance(X, pd.DataFrame):
            kinds = {name: "number" if dtype.kind == "f" else "category" for name, dtype in X.dtypes.items()}
            steps = [("columns", Columns(kinds)), ("encode", TableEncoder(kinds, self.categories()))]
        else:
            steps = [("width", Width(X.shape[1], sparse.issparse(X), self.first_index))]
        return Preparation(steps=[*steps, ("scale", Scaler(self.scaling, fill="median")), ("project", Projection())])
