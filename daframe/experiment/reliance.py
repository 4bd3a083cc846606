"""Which columns the model relies on, beside how far each shifted."""

import pandas as pd

from daframe.diagnostics.reliance import MAX_COLUMNS, prepared_reliance, raw_reliance
from daframe.experiment.context import Run
from daframe.wording import column_name, named

MAX_LISTED = 15
#: A column is among those that the model relies on most if it has this share of the greatest reliance.
LEADING = 0.5
#: Below this, a movement of the probabilities is rounding.
NEGLIGIBLE = 1e-6


def add(run: Run, reliance: pd.Series, ranking: pd.DataFrame | None) -> None:
    """Add the table and the text `reliance`. `ranking` is what `compare_columns` gave, if any column was compared."""
    if reliance.empty:
        run.result.texts["reliance"] = f"The reliance on single columns is measured for at most {MAX_COLUMNS} columns."
        return
    table = reliance.sort_values(ascending=False, kind="stable").rename_axis("column").reset_index(name="reliance")
    shifts = pd.DataFrame({"shift": [], "significant": []}) if ranking is None else ranking.set_index("column")
    table["shift"] = table["column"].map(shifts["shift"]).astype(float)
    table["significant"] = table["column"].isin(shifts.index[shifts["significant"].astype(bool)])
    run.result.tables["reliance"] = table.head(MAX_LISTED)
    run.result.texts["reliance"] = _describe(table)


def measure(run: Run) -> pd.Series:
    """How much the run's model relies on each column; empty if there are too many."""
    task = run.task
    probabilities = run.predictor.probabilities
    if task.layout is None:
        return raw_reliance(lambda rows: probabilities(run.method.prepare(rows)), run.data.X_target, task.seed)
    native_layout = (task.native or task).layout
    assert native_layout is not None
    return prepared_reliance(probabilities, task.target, task.layout, native_layout, task.seed)


def _describe(table: pd.DataFrame) -> str:
    greatest = table["reliance"].max()
    if greatest < NEGLIGIBLE:
        return "Shuffling a column among the target's rows changes no probability."
    leading = table[table["reliance"] >= LEADING * greatest]
    text = f"The model relies most on {named(map(column_name, leading['column']))}."
    shifted = leading.loc[leading["significant"], "column"]
    if len(shifted) == len(leading):
        return f"{text} {'It' if len(shifted) == 1 else 'They all'} shifted between the domains."
    if len(shifted):
        return f"{text} Of these, {named(map(column_name, shifted))} shifted between the domains."
    return text
