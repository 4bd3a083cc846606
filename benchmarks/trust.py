"""Whether the flags, drift alarms and label lists can be believed, on the real-data suite.

python benchmarks/trust.py [--method adaptive] [--seed 0] [--families heart wine]    (needs DAFRAME_DATA)
python benchmarks/trust.py --labels    also refits with 30 listed, 30 random, and known class shares
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from tasks import FAMILIES, Task, tasks

from daframe.datasets import Domains
from daframe.diagnostics.drift import Drift
from daframe.diagnostics.labelling import audit_order
from daframe.experiment import runner

LABELS = 30
SPLITS = 10


def measure(task: Task, config: dict, labels: bool) -> dict:
    data = Domains(task.X, task.y, task.X_target, task.y_target)
    result = runner.run(config, data)
    names = {"accuracy": "accuracy/target", "sure": "accuracy/target_sure", "unsure": "accuracy/target_unsure"}
    names |= {"flagged": "unsure/share"}
    row = {"family": task.family, "task": task.name} | {key: result.metrics.get(name) for key, name in names.items()}
    row |= alarms(task)
    if labels:
        row |= with_more_knowledge(config, data, result.tables["to_label"]["row"].to_numpy() - 1)
    return row


def alarms(task: Task) -> dict:
    """Half the target is the reference; the other half is fresh, and as many source rows are shifted."""
    found = []
    for seed in range(SPLITS):
        rng = np.random.default_rng(seed)
        reference, fresh = np.array_split(rng.permutation(task.X_target), 2)
        drift, shifted = Drift.fit(reference, reference), rng.permutation(task.X)[: len(fresh)]
        found.append([bool(drift.check(rows, rows)) for rows in (fresh, shifted)])
    return dict(zip(("alarm_fresh", "alarm_shifted"), np.mean(found, axis=0), strict=True))


def with_more_knowledge(config: dict, data: Domains, listed: np.ndarray) -> dict:
    """Accuracies on the rows that neither list has."""
    config, y = config | {"diagnostics": False}, data.y_target
    random = audit_order(len(y))[:LABELS]
    scored = np.setdiff1d(np.arange(len(y)), [*listed, *random])
    shares = np.bincount(y, minlength=data.y.max() + 1)[np.unique(data.y)]
    runs = {
        "no_labels": (config, data),
        "random_labels": (config, replace(data, X_labelled=data.X_target[random], y_labelled=y[random])),
        "listed_labels": (config, replace(data, X_labelled=data.X_target[listed], y_labelled=y[listed])),
        "known_shares": (config | {"decision": {"class_shares": list(shares / shares.sum())}}, data),
    }
    return {name: (runner.run(*run).predictions["prediction"] == y)[scored].mean() for name, run in runs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--method", default="adaptive")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--families", nargs="+", default=list(FAMILIES), choices=list(FAMILIES))
    parser.add_argument("--labels", action="store_true")
    arguments = parser.parse_args()
    config = {"seed": arguments.seed, "dataset": {"name": "suite"}, "method": {"name": arguments.method}}
    config["labels"] = {"use": "fit", "count": LABELS}
    rows = pd.DataFrame(measure(task, config, arguments.labels) for task in tasks(arguments.seed, arguments.families))

    # A task with only one kind of row would add to one of the two means alone.
    rows.loc[rows[["sure", "unsure"]].isna().any(axis=1), ["sure", "unsure"]] = np.nan
    families = 100 * rows.drop(columns="task").groupby("family", sort=False).mean()
    families.loc["mean"] = families.mean()
    print(families.round(1).to_string())
    both = rows.dropna(subset=["sure", "unsure"])
    print(f"\nSure rows are more accurate on {np.sum(both['sure'] > both['unsure'])} of {len(both)} tasks with both.")
    print(f"Alarms on fresh rows: {rows['alarm_fresh'].sum() * SPLITS:.0f} of {len(rows) * SPLITS} samples.")


if __name__ == "__main__":
    main()
