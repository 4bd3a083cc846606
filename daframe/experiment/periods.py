"""The estimates for a file of new rows, by period."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from daframe.arrays import Array, Rows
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


def by_period(
    predictor: Predictor, new: PredictedRows, dates: pd.Series, period: str | None, positive: int | None
) -> pd.DataFrame:
    """One row a period that has predictions; rows without a date are left out.

    The columns are `period`, its `start`, its `rows`, whether they `drifted`, each estimated metric with its
    `_low` and `_high`, and what the rows `drifted_in`.
    """
    period = period or _usual_period(dates.dropna())
    periods = dates.dt.to_period(PERIODS[period])
    if (count := periods.nunique()) > MAX_PERIODS:
        raise DaframeError(
            f"The dates span {count:,} {period}s, and at most {MAX_PERIODS} are estimated. Set --period."
        )
    records = []
    for span, positions in pd.Series(np.arange(len(dates))).groupby(periods):
        own = new.take(positions.to_numpy())
        drift = "" if predictor.drift is None else predictor.drift.where(own.rows, own.prepared)
        estimate = predictor.estimate_on(own.predictions, drifted=bool(drift))
        if estimate is not None:
            start = f"{span.start_time:%Y-%m-%d}"
            name = f"week of {start}" if period == "week" else str(span)
            record = {"period": name, "start": start, "rows": len(positions), "drifted": bool(drift)}
            for metric, values in estimate.metrics(positive).items():
                record |= dict(zip((metric, f"{metric}_low", f"{metric}_high"), values, strict=True))
            records.append(record | {"drifted_in": drift})
    if not records:
        raise DaframeError("No row has both a date and a prediction.")
    return pd.DataFrame(records)


def _usual_period(dates: pd.Series) -> str:
    most = np.clip(len(dates) // USUAL_ROWS, 2, USUAL_PERIODS)
    return next((name for name, code in PERIODS.items() if dates.dt.to_period(code).nunique() <= most), "year")
