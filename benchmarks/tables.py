"""The default method on raw tables, against what five minutes of scikit-learn gets.

    python benchmarks/tables.py accuracy labelled [--split-columns] [--reverse] [--folder DIR]
    python benchmarks/tables.py settings
    python benchmarks/tables.py large [--rows 100000 500000]

The folder, by default DAFRAME_DATA/tables, has NAME/source.csv.gz and NAME/target.csv.gz with a column `label`, and an
index.tsv with each `name` and the `split_columns` that divide its domains.
"""

import argparse
import os
import resource
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from tasks import Task
from threadpoolctl import threadpool_limits

from daframe import AdaptiveClassifier

LABELS, DRAWS = 30, 5
#: The settings that were chosen with these tables in view, each moved down and up, and the parts left out.
SETTINGS = {
    "shipped": {},
    **{f"hedging={value}": {"hedging": value} for value in (0, 1)},
    **{f"share_trust={value}": {"share_trust": value} for value in (0, 2)},
    **{f"extrapolation={value}": {"extrapolation": value} for value in (0, 0.8)},
    **{
        f"boosting.weight={value}": {"learners": ["logistic", "kernel", {"name": "boosting", "weight": value}]}
        for value in (0.6, 2.5)
    },
    "without boosting": {"learners": ["logistic", "kernel"]},
    "without kernel": {"learners": ["logistic", "boosting"]},
    "align=false": {"align": False},
    "propagate=false": {"propagate": False},
}


def tables(split_columns: bool = False, reverse: bool = False, folder: Path | None = None) -> Iterator[Task]:
    """Each table is a family of its own. The labels are text."""
    folder = folder or Path(os.environ["DAFRAME_DATA"], "tables")
    index = pd.read_csv(folder / "index.tsv", sep="\t", keep_default_na=False)
    for name, dividing in zip(index["name"], index["split_columns"], strict=True):
        parts = []
        for side in ("target", "source") if reverse else ("source", "target"):
            table = pd.read_csv(folder / name / f"{side}.csv.gz")
            labels = table.pop("label").to_numpy(str)
            parts += [table if split_columns else table.drop(columns=dividing.split()), labels]
        yield Task(name, name, *parts)


def encoder_for(X: pd.DataFrame) -> ColumnTransformer:
    numeric = X.select_dtypes(["number", "bool"]).columns
    as_numbers, as_text = (FunctionTransformer(pd.DataFrame.astype, kw_args={"dtype": each}) for each in (float, str))
    numbers = make_pipeline(as_numbers, SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    categories = make_pipeline(as_text, OneHotEncoder(handle_unknown="ignore", max_categories=30, sparse_output=False))
    return ColumnTransformer([("numbers", numbers, numeric), ("categories", categories, X.columns.drop(numeric))])


def baseline(task: Task) -> np.ndarray:
    """The target's probabilities by a logistic regression averaged with regularised boosting, without adaptation."""
    boosting = HistGradientBoostingClassifier(
        learning_rate=0.06, max_iter=120, max_leaf_nodes=12, l2_regularization=3, max_features=0.7, random_state=0
    )
    average = VotingClassifier([("logistic", LogisticRegression(max_iter=300)), ("boosting", boosting)], voting="soft")
    return make_pipeline(encoder_for(task.X), average).fit(task.X, task.y).predict_proba(task.X_target)


def scores(task: Task, probabilities: np.ndarray) -> pd.Series:
    """Times 100. The AUC is the mean over classes, each against the rest."""
    classes = np.unique(task.y)
    actual = np.equal.outer(task.y_target, classes)
    areas = [roc_auc_score(actual[:, k], probabilities[:, k]) for k in range(len(classes)) if np.ptp(1 * actual[:, k])]
    accuracy = np.mean(classes[probabilities.argmax(axis=1)] == task.y_target)
    brier = np.mean(np.sum((probabilities - actual) ** 2, axis=1))
    return 100 * pd.Series({"accuracy": accuracy, "AUC": np.mean(areas), "Brier": brier})


def adapted(task: Task, **settings) -> np.ndarray:
    return AdaptiveClassifier(**settings).fit(task.X, task.y, X_target=task.X_target).predict_proba(task.X_target)


def accuracy(tasks: list[Task]) -> pd.DataFrame:
    """Means over the tables, and the differences from the baseline on single tables."""
    adapted(tasks[0])  # Imports and compiles.
    found = {"baseline": {}, "adaptive": {}}
    for task in tasks:
        for name, method in ("baseline", baseline), ("adaptive", adapted):
            began = time.process_time()
            probabilities = method(task)
            found[name][task.name] = {**scores(task, probabilities), "seconds": time.process_time() - began}
    theirs, ours = (pd.DataFrame(each).T for each in found.values())
    gains = (ours - theirs).sort_values("accuracy")
    rows = {
        "baseline": theirs.mean(),
        "adaptive": ours.mean(),
        "mean gain": gains.mean(),
        "median gain": gains.median(),
    }
    return pd.concat([pd.DataFrame(rows).T, gains.iloc[[0, 1, -2, -1]]])


def labelled(tasks: list[Task]) -> pd.DataFrame:
    """The accuracy on the other target rows, with labels for a few random ones."""
    rows = []
    for task in tasks:
        classes = np.unique(task.y)
        right = classes[baseline(task).argmax(axis=1)] == task.y_target
        for draw in range(DRAWS):
            given, rest = np.split(np.random.default_rng(draw).permutation(len(right)), [LABELS])
            extra = {"X_labelled": task.X_target.iloc[given], "y_labelled": task.y_target[given]}
            model = AdaptiveClassifier().fit(task.X, task.y, X_target=task.X_target.iloc[rest], **extra)
            rows.append((right[rest].mean(), model.score(task.X_target.iloc[rest], task.y_target[rest])))
    return 100 * pd.DataFrame(rows, columns=["baseline", f"adaptive with {LABELS} labels"]).mean().to_frame("accuracy")


def settings(tasks: list[Task]) -> pd.DataFrame:
    """The gain over the baseline with one setting moved, and with the one that does best on the other tables."""
    theirs = [scores(task, baseline(task))["accuracy"] for task in tasks]
    ours = {
        name: [scores(task, adapted(task, **each))["accuracy"] for task in tasks] for name, each in SETTINGS.items()
    }
    gains = pd.DataFrame(ours).sub(theirs, axis=0)
    chosen = (gains.sum() - gains).idxmax(axis=1)
    gains["chosen without the table"] = [gains.loc[table, name] for table, name in chosen.items()]
    return gains.agg(["mean", "min"]).T


def without_shift(kind: str, n_rows: int) -> Task:
    rng, n = np.random.default_rng(0), n_rows + 50_000
    if kind == "interactions":
        X = rng.normal(size=(n, 20))
        y = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + (X[:, 3] > 0.5) * X[:, 4] > rng.normal(0, 0.5, n)
    elif kind == "linear":
        X = rng.normal(size=(n, 10))
        y = X @ rng.normal(size=10) > rng.normal(0, 3, n)
    else:
        n_classes, width = {"clusters": (2, 50), "five classes": (5, 20)}[kind]
        X, y = make_classification(n, width, n_informative=12, n_classes=n_classes, flip_y=0.05, random_state=0)
    X = pd.DataFrame(X).add_prefix("x")
    return Task(kind, kind, X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:])


def large(sizes: list[int]) -> pd.DataFrame:
    """With no shift, against HistGradientBoostingClassifier: fitting, and predicting 50,000 rows, on all cores."""
    adapted(without_shift("linear", 500))
    rows = {}
    for n_rows in sizes:
        for kind in ("linear", "interactions", "clusters", "five classes"):
            task, began = without_shift(kind, n_rows), time.perf_counter()
            boosting = HistGradientBoostingClassifier(random_state=0).fit(task.X, task.y)
            theirs, between = boosting.score(task.X_target, task.y_target), time.perf_counter()
            ours = AdaptiveClassifier().fit(task.X, task.y, X_target=task.X_target).score(task.X_target, task.y_target)
            seconds = time.perf_counter() - between
            rows[n_rows, kind] = {
                "boosting": 100 * theirs,
                "gain": 100 * (ours - theirs),
                "seconds": seconds,
                "times boosting's": seconds / (between - began),
                "peak GiB so far": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
            }
    return pd.DataFrame(rows).T


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, labelled, settings, large)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--split-columns", action="store_true", help="keep the columns that divide the domains")
    parser.add_argument("--reverse", action="store_true", help="swap the domains")
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[5000, 20_000, 100_000, 500_000])
    arguments = parser.parse_args()
    for name in arguments.parts:
        print(f"\n{name}: {parts[name].__doc__}")
        if name == "large":
            found = large(arguments.rows)
        else:
            with threadpool_limits(1):
                found = parts[name](list(tables(arguments.split_columns, arguments.reverse, arguments.folder)))
        print(found.round(2).to_string(), flush=True)


if __name__ == "__main__":
    main()
