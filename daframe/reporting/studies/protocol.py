"""Methods against validators, from runs with `protocol.validators`."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from daframe.experiment.protocol import ORACLE, SOURCE_TEST, TARGET_TEST
from daframe.experiment.result import Result
from daframe.registry import register
from daframe.reporting.runs import ORACLE_MARK
from daframe.reporting.studies.base import Study
from daframe.reporting.studies.benchmark import by_dataset, dataset_means, row_names, save_means, split_of
from daframe.reporting.tables import MISSING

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
        blocks = []
        for name, title in TITLES.items():
            means = _by_validator(choices, VALUES[name])
            blocks += [f"{title}\n{save_means(means, folder, f'protocol_{name}', lowest=name == 'regret')}"]
        first = choices["validator"].iloc[0]
        means = by_dataset(choices[choices["validator"] == first], TARGET_TEST)
        title = f"Accuracy (%) on held-out target rows, tuned by {first}"
        blocks.append(f"{title}\n{save_means(means, folder, 'protocol_datasets')}")
        blocks.append(f"Each mean is over a dataset's runs, then over datasets. {MISSING} marks one that lacks a run.")
        return "\n\n".join(blocks)


def _choices(results: Sequence[Result]) -> pd.DataFrame:
    """One row for each run and validator."""
    tables = [
        result.tables["protocol"].assign(method=name, dataset=result.config["dataset"]["name"], split=split_of(result))
        for result, name in zip(results, row_names(results), strict=True)
    ]
    choices = pd.concat(tables, ignore_index=True).astype(dict.fromkeys(VALUES.values(), float))
    return choices.replace({"validator": {ORACLE: ORACLE_COLUMN}})


def _by_validator(choices: pd.DataFrame, value: str) -> pd.DataFrame:
    means = dataset_means(choices, ["method", "validator"], value).mean(axis=1, skipna=False).unstack()
    validators = [name for name in choices["validator"].unique() if name != ORACLE_COLUMN]
    columns = validators if value == "regret" else [*validators, ORACLE_COLUMN]
    return means.reindex(index=choices["method"].unique(), columns=columns)
