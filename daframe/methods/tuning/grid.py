"""The candidate penalties of a similarity classifier."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from daframe.core.design import Design, Penalty
from daframe.errors import DaframeError

#: Default values of λ, as shares of `Design.scale`, the preferred one first.
LAM_SHARES = (0.01, 0.1, 0.03, 0.003)
#: With pairs, which add a penalty of their own.
PAIRED_LAM_SHARES = (0.01,)
#: Default values of C, as the share of `Design.scale` that the pairs add to the average landmark's penalty.
PAIR_SHARES = (0.03, 0.2)
#: Two classes in few columns need only the handful of landmarks that a strong C leaves. No weak C is offered there,
#: because reverse validation favours one that fits the source and doesn't adapt.
STRONG_PAIR_SHARES = (0.2, 0.4)
FEW_COLUMNS = 5


@dataclass(frozen=True)
class Grid:
    """The values that the user gave; None stands for defaults relative to the data. `draws` is 0 without pairs."""

    lams: list[float] | None
    pair_weights: list[float] | None
    margins: list[float] | None
    draws: int

    @classmethod
    def of(cls, lam: Any, pair_weight: Any, margin: Any, draws: int | None) -> "Grid":
        if draws is not None and draws not in range(1, 10_001):
            raise DaframeError(f"matcher.draws must be a whole number from 1 to 10,000, not {draws!r}.")
        return cls(
            _numbers("lam", lam),
            _numbers("pair_weight", pair_weight, zero=True),
            _numbers("margin", margin),
            draws or 0,
        )

    @property
    def single(self) -> bool:
        """Whether there is nothing to choose."""
        axes = [self.margins or self.lams, *([self.pair_weights, range(self.draws)] if self.draws else [])]
        return all(axis is not None and len(axis) == 1 for axis in axes)

    def penalties(self, design: Design) -> Iterator[Penalty]:
        """All candidates, the preferred one first."""
        if self.margins:
            return (Penalty(margin=margin) for margin in self.margins)
        shares = PAIRED_LAM_SHARES if self.draws else LAM_SHARES
        lams = self.lams or [max(share * design.scale, design.least_lam) for share in shares]
        if not self.draws:
            return map(Penalty, lams)
        return (
            Penalty(lam, weight, draw)
            for draw in range(self.draws)
            for lam in lams
            for weight in self.pair_weights or _pair_weights(design, draw)
        )

    def for_more_rows(self, penalty: Penalty, ratio: float) -> Penalty:
        """A penalty tuned on a sample, for `ratio` times the weight. Default values grow as the loss's noise does."""
        growth = float(np.sqrt(ratio))
        lam, pair_weight = penalty.lam * (1 if self.lams else growth), penalty.pair_weight
        return replace(penalty, lam=lam, pair_weight=pair_weight * (1 if self.pair_weights else growth))


def _pair_weights(design: Design, draw: int) -> list[float]:
    gap = float(np.mean(design.gaps(draw)))
    simple = len(design.task.classes) == 2 and design.task.X.shape[1] <= FEW_COLUMNS
    shares = STRONG_PAIR_SHARES if simple else PAIR_SHARES
    return [share * design.scale / gap for share in shares] if gap > 0 else [0.0]


def _numbers(name: str, value: Any, zero: bool = False) -> list[float] | None:
    if value is None:
        return None
    values = np.ravel(value)
    if (
        values.dtype.kind not in "iuf"
        or not values.size
        or not all(0 < v < np.inf or (zero and v == 0) for v in values)
    ):
        kind = "non-negative" if zero else "positive"
        raise DaframeError(f"{name} must be a {kind} number, a list of them to choose from, or None; not {value!r}.")
    return values.astype(float).tolist()
