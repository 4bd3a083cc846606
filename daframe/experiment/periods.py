"""The estimate for a file of new rows, as a whole and by period."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from daframe.arrays import Array, Rows
from daframe.diagnostics.accuracy import AccuracyEstimate
from daframe.errors import DaframeError
from daframe.experiment.predictor import Predictor
from daframe.methods.inputs import take_rows
from daframe.task import Prepared

#: pandas' code for each, from the shortest.
PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
MAX_PERIODS = 400
#: Unless one is named, the period is the shortest that gives at most this many, with this many rows on average.
USUAL_PERIODS, USUAL_ROWS = 24, 30


class PredictedRows(NamedTuple):
    """Raw rows as the model reads them, the same rows prepared, and their predictions."""

    rows: Rows
    prepared: Prepared
    predictions: pd.DataFrame

    def take(self, positions: Array) -> "PredictedRows":
        return PredictedRows(
            take_rows(self.rows, positions), self.prepared[positions], self.predictions.iloc[positions]
        )


def judge(predictor: Predictor, new: PredictedRows) -> tuple[AccuracyEstimate | None, list[str]]:
    """The estimate for the rows, if the model can give one, and sentences on how they drifted, if they did."""
    drift = [] if predictor.drift is None else predictor.drift.check(new.rows, new.prepared)
    return predictor.estimate_on(new.predictions, drifted=bool(drift)), drift


def by_period(
    predictor: Predictor, new: PredictedRows, dates: pd.Series, period: str | None, positive: int | None
) -> pd.DataFrame:
    """One row a period that has predictions; rows without a date are left out.

    The columns are `period`, its `start`, its `rows`, whether they `drifted`, and each estimated metric with its
    `_low` and `_high`.
    """
    period = period or _usual_period(dates.dropna())
    periods = dates.dt.to_period(PERIODS[period])
    if (count := periods.nunique()) > MAX_PERIODS:
        raise DaframeError(
            f"The dates span {count:,} {period}s, and at most {MAX_PERIODS} are estimated. Set --period."
        )
    records = []
    for span, positions in pd.Series(np.arange(len(dates))).groupby(periods):
        estimate, drift = judge(predictor, new.take(positions.to_numpy()))
        if estimate is not None:
            start = f"{span.start_time:%Y-%m-%d}"
            name = f"week of {start}" if period == "week" else str(span)
            record = {"period": name, "start": start, "rows": len(positions), "drifted": bool(drift)}
            for metric, values in estimate.metrics(positive).items():
                record |= dict(zip((metric, f"{metric}_low", f"{metric}_high"), values, strict=True))
            records.append(record)
    if not records:
        raise DaframeError("No row has both a date and a prediction.")
    return pd.DataFrame(records)


def _usual_period(dates: pd.Series) -> str:
    most = np.clip(len(dates) // USUAL_ROWS, 2, USUAL_PERIODS)
    return next((name for name, code in PERIODS.items() if dates.dt.to_period(code).nunique() <= most), "year")
