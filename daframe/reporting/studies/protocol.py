"""Methods against validators, from runs with `protocol.validators`."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from daframe.experiment.protocol import ORACLE, SOURCE_TEST, TARGET_TEST
from daframe.experiment.result import Result
from daframe.registry import register
from daframe.reporting.runs import ORACLE_MARK, settings_of
from daframe.reporting.studies.base import Study
from daframe.reporting.studies.benchmark import row_names
from daframe.reporting.tables import MISSING, save_table

ORACLE_COLUMN = f"target labels{ORACLE_MARK}"
TITLES = {
    "target": "Accuracy (%) on held-out target rows, by validator",
    "regret": "Regret: the points of that accuracy which each validator gives up to the oracle",
    "source": "Accuracy (%) on held-out source rows, by validator",
}
VALUES = {"target": TARGET_TEST, "regret": "regret", "source": SOURCE_TEST}


@register("study", "protocol")
class Protocol(Study):
    """Held-out accuracy and regret, with a row a method and a column a validator."""

    def write(self, results: Sequence[Result], folder: Path) -> str:
        """Write protocol_target, protocol_regret, protocol_source and protocol_datasets."""
        results = [result for result in results if "protocol" in result.tables]
        if not results:
            return "The table of validators needs runs with protocol.validators."
        choices = _choices(results)
        blocks = [
            f"{title}\n{save_table(_by_validator(choices, VALUES[name]), folder, f'protocol_{name}')}"
            for name, title in TITLES.items()
        ]
        first = choices["validator"].iloc[0]
        by_dataset = save_table(_by_dataset(choices[choices["validator"] == first]), folder, "protocol_datasets")
        blocks.append(f"Accuracy (%) on held-out target rows, tuned by {first}\n{by_dataset}")
        blocks.append(f"Each mean is over a dataset's runs, then over datasets. {MISSING} marks one that lacks a run.")
        return "\n\n".join(blocks)


def _choices(results: Sequence[Result]) -> pd.DataFrame:
    """One row for each run and validator. `split` names the data, which all methods share."""
    tables = []
    for result, name in zip(results, row_names(results), strict=True):
        data = sorted(item for item in settings_of(result).items() if item[0].startswith("dataset."))
        split = f"{data} {result.config.get('seed')}"
        tables.append(
            result.tables["protocol"].assign(method=name, dataset=result.config["dataset"]["name"], split=split)
        )
    choices = pd.concat(tables, ignore_index=True).astype(dict.fromkeys(VALUES.values(), float))
    return choices.replace({"validator": {ORACLE: ORACLE_COLUMN}})


def _dataset_means(choices: pd.DataFrame, value: str) -> pd.DataFrame:
    """A column a dataset. A mean over fewer splits than the other methods finished can't be compared with theirs."""
    groups = choices.groupby(["method", "validator", "dataset"], sort=False)[value]
    splits = choices.groupby("dataset", sort=False)["split"].nunique()
    means, counts = (each.unstack().reindex(columns=splits.index) for each in (groups.mean(), groups.count()))
    return 100 * means.where(counts >= splits)


def _by_validator(choices: pd.DataFrame, value: str) -> pd.DataFrame:
    means = _dataset_means(choices, value).mean(axis=1, skipna=False).unstack()
    validators = [name for name in choices["validator"].unique() if name != ORACLE_COLUMN]
    columns = validators if value == "regret" else [*validators, ORACLE_COLUMN]
    return _as_text(means.reindex(index=choices["method"].unique(), columns=columns))


def _by_dataset(choices: pd.DataFrame) -> pd.DataFrame:
    means = _dataset_means(choices, TARGET_TEST).droplevel("validator").reindex(choices["method"].unique())
    return _as_text(means.assign(mean=means.mean(axis=1, skipna=False)))


def _as_text(means: pd.DataFrame) -> pd.DataFrame:
    text = means.map(lambda value: MISSING if pd.isna(value) else f"{value:z.1f}")
    return text.rename_axis(index="method", columns=None).reset_index()
