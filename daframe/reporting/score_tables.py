"""A run's estimated and measured scores, as tables of text."""

import pandas as pd

from daframe.experiment.result import Result
from daframe.reporting.tables import MISSING
from daframe.wording import quoted

NAMES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "auc": "AUC",
    "f1": "F1",
    "precision": "Precision",
    "recall": "Recall",
    "brier": "Brier score",
    "log_loss": "Log loss",
    "cost": "Cost a row",
}
#: Lower is better, and they are no shares of rows.
LOSSES = ("brier", "log_loss", "cost")
BY_CLASS = ("recall", "precision", "f1")
#: A class is rare if it has at most this share of the commonest class's rows.
RARE = 0.75
#: The rows whose labels can be measured against.
DOMAINS = {"target": "target", "test": "held-out target", "reference": "labelled rows"}


def written(measure: str, value: float | None, decimals: int = 1) -> str:
    """A share in percent with that many decimals, or a loss to the same precision."""
    if value is None or pd.isna(value):
        return MISSING
    return f"{value:.{decimals + 2}f}" if measure in LOSSES else f"{value:.{decimals}%}"


def interval_text(measure: str, low: float, high: float) -> str:
    return f"{written(measure, low, 0).removesuffix('%')}–{written(measure, high, 0)}"


def estimates(result: Result) -> dict[str, tuple[float, float, float]]:
    """Each estimated measure of the target, with the ends of its interval."""
    metrics = result.metrics
    return {
        measure: (metrics[name], metrics[f"{name}_low"], metrics[f"{name}_high"])
        for measure in NAMES
        if (name := f"{measure}/target_estimate") in metrics and f"{name}_low" in metrics
    }


def scores(result: Result) -> pd.DataFrame:
    """One row a measure: its estimate and interval, and its value on each set of labelled rows."""
    columns = {
        "estimated": {name: written(name, value) for name, (value, _, _) in estimates(result).items()},
        "90% interval": {name: interval_text(name, low, high) for name, (_, low, high) in estimates(result).items()},
    }
    for domain, heading in DOMAINS.items():
        measured = {name: result.metrics.get(f"{name}/{domain}") for name in NAMES}
        columns[f"on {heading}"] = {name: written(name, value) for name, value in measured.items() if value is not None}
    table = pd.DataFrame({heading: column for heading, column in columns.items() if column})
    table = table.reindex([name for name in NAMES if name in table.index]).fillna(MISSING)
    return table.rename(index=NAMES).rename_axis("score").reset_index()


def by_class(result: Result) -> pd.DataFrame:
    table = result.tables["by_class"]
    shares = {NAMES[name]: [written(name, value) for value in table[name]] for name in BY_CLASS}
    return pd.DataFrame({"class": table["class"], "rows": table["rows"].map("{:,}".format), **shares})


def estimated_by_class(result: Result) -> pd.DataFrame:
    """Each class's estimated recall, precision and F1, with their intervals."""
    table = result.tables["class_estimates"]
    texts = [
        f"{written(name, value, 0)} ({interval_text(name, low, high)})"
        for name, value, low, high in table[["metric", "value", "low", "high"]].itertuples(index=False)
    ]
    wide = table.assign(text=texts).pivot(index="class", columns="metric", values="text")
    return wide.loc[table["class"].unique(), list(BY_CLASS)].rename(columns=NAMES).reset_index()


def rarest_class(result: Result) -> list[str]:
    """Sentences on the estimated and the measured scores of the rarest class, which the others' can hide."""
    tables, said = result.tables, []
    if "class_estimates" in tables and (k := _rarest(result, tables["class_shares"], "source")) is not None:
        row = estimated_by_class(result).iloc[k]
        found = f"recall {row['Recall']}, precision {row['Precision']} and F1 {row['F1']}"
        said.append(f"{_subject(tables['class_shares'], k)} has an estimated {found}.")
    if "by_class" in tables and (k := _rarest(result, tables["by_class"], "rows")) is not None:
        row = by_class(result).iloc[k]
        found = f"recall {row['Recall']}, precision {row['Precision']} and F1 {row['F1']}"
        if not tables["by_class"]["predicted"][k]:
            found = "recall 0%: it is never predicted"
        said.append(f"{_subject(tables['by_class'], k)} has, on the {DOMAINS[result.texts['confusion']]}, {found}.")
    return said


def _rarest(result: Result, table: pd.DataFrame, size: str) -> int | None:
    """Its row in the table; None if it is not rare, or is the positive class, whose scores are shown anyway."""
    sizes = table.loc[table[size] > 0, size]
    rarest = int(sizes.idxmin())
    is_shown = str(table["class"][rarest]) == result.texts.get("positive")
    return None if is_shown or sizes.min() > RARE * sizes.max() else rarest


def _subject(table: pd.DataFrame, row: int) -> str:
    return f"The {'rarer' if len(table) == 2 else 'rarest'} class, {quoted(table['class'][row])},"
