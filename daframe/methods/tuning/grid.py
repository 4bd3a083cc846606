"""The candidate penalties of a similarity classifier."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from daframe.core.design import Design, Penalty
from daframe.errors import DaframeError

#: Default values of λ, as shares of `Design.scale`, the preferred one first.
LAM_SHARES = (0.01, 0.1, 0.03, 0.003)
#: With pairs, which add a penalty of their own.
PAIRED_LAM_SHARES = (0.01,)
#: Default values of `pair_share`: what the pairs add to the average landmark's penalty, as a share of `Design.scale`.
PAIR_SHARES = (0.03, 0.2)


@dataclass(frozen=True)
class PenaltyGrid:
    """The values that the user gave; None stands for defaults relative to the data. `draws` is 0 without pairs."""

    lams: list[float] | None
    pair_weights: list[float] | None
    pair_shares: Sequence[float]
    margins: list[float] | None
    draws: int

    @classmethod
    def of(cls, lam: Any, pair_weight: Any, pair_share: Any, margin: Any, draws: int | None) -> "PenaltyGrid":
        if draws is not None and draws not in range(1, 10_001):
            raise DaframeError(f"matcher.draws must be a whole number from 1 to 10,000, not {draws!r}.")
        return cls(
            _numbers("lam", lam),
            _numbers("pair_weight", pair_weight, zero=True),
            _numbers("pair_share", pair_share, zero=True) or PAIR_SHARES,
            _numbers("margin", margin),
            draws or 0,
        )

    @property
    def single(self) -> bool:
        """Whether there is nothing to choose."""
        axes: list[Sequence[float] | None] = [self.margins or self.lams]
        if self.draws:
            axes += [self.pair_weights or self.pair_shares, range(self.draws)]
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
            for weight in self.pair_weights or _pair_weights(design, draw, self.pair_shares)
        )

    def for_more_rows(self, penalty: Penalty, ratio: float) -> Penalty:
        """A penalty tuned on a sample, for `ratio` times the weight. Default values grow as the loss's noise does."""
        growth = float(np.sqrt(ratio))
        lam, pair_weight = penalty.lam * (1 if self.lams else growth), penalty.pair_weight
        return replace(penalty, lam=lam, pair_weight=pair_weight * (1 if self.pair_weights else growth))


def _pair_weights(design: Design, draw: int, shares: Sequence[float]) -> list[float]:
    gap = float(np.mean(design.gaps(draw)))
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
