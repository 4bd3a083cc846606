"""The default method's figures, on one thread. The real datasets are read from DAFRAME_DATA.

python benchmarks/adaptive.py PART... [--seed N]
"""

import argparse
import time
import warnings
from itertools import product

import adaptive_cases as cases
import numpy as np
import pandas as pd
from adaptive_trust import by_family, calibration, regret
from sklearn import config_context
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from daframe import AdaptiveClassifier, SimilarityClassifier
from daframe.methods.baselines import SourceOnly

#: The settings that were chosen with the suite in view, each with a lower and a higher value.
SETTINGS = {
    **{
        f"propagation.{key}={value}": {"propagate": {"name": "propagation", key: value}}
        for key, values in {
            "gain": (35, 300),
            "weak": (0.75, 2),
            "strong": (2, 6),
            "share_strength": (0.2, 0.8),
        }.items()
        for value in values
    },
    **{f"moments.weight={value}": {"align": [{"name": "moments", "weight": value}, "covariance"]} for value in (1, 9)},
    **{f"covariance.weight={each}": {"align": ["moments", {"name": "covariance", "weight": each}]} for each in (1, 6)},
    **{
        f"kernel.{key}={value}": {"learners": ["logistic", {"name": "kernel", key: value}, "boosting"]}
        for key, values in {"penalty_apart": (1, 9), "weight": (0.1, 1)}.items()
        for value in values
    },
}


class TunedSkada:
    """LinearOT before an SVC, with SKADA's own splits and scorer, so that none of its time or accuracy is daframe's."""

    def fit(self, X, y, X_target):
        rows, labels = np.vstack([X, X_target]), np.append(y, np.full(len(X_target), -1))
        domains = np.repeat([1, -1], [len(X), len(X_target)])
        self.columns = np.ptp(rows, axis=0) > 0
        with config_context(enable_metadata_routing=True), warnings.catch_warnings(action="ignore"):
            import skada

            pipeline = skada.make_da_pipeline(("map", skada.LinearOTMappingAdapter()), ("svc", SVC(break_ties=True)))
            grid = {"svc__C": [1.0, 0.1, 10.0, 100.0], "map__reg": [1e-8, 0.1, 1.0]}
            splits = skada.model_selection.SourceTargetShuffleSplit(3, test_size=0.3, random_state=0)
            search = GridSearchCV(pipeline, grid, scoring=skada.metrics.CircularValidation(), cv=splits)
            search.fit(rows[:, self.columns], labels, sample_domain=domains)
        self.classifier = search.best_estimator_[-1].get_estimator()
        return self

    def predict(self, X):
        return self.classifier.predict(X[:, self.columns])


def score(model, task, **extra):
    model.fit(task.X, task.y, X_target=task.X_target, **extra)
    return 100 * np.mean(model.predict(task.X_target) == task.y_target)


def compare(models, tasks):
    """Each model is an estimator, or a function of the task that gives one."""
    return by_family(
        (name, task.family, score(model(task) if callable(model) else model, task))
        for task, (name, model) in product(tasks, models.items())
    )


def suite(seed):
    """Target accuracy on the 43 tasks."""
    return compare({"source_only": SourceOnly(), "adaptive": AdaptiveClassifier()}, cases.suite(seed))


def speed(seed):
    """Accuracy and processor time beside SKADA's LinearOT and SVC, tuned by CircularValidation on 12 settings."""
    models, seconds, rows = {"adaptive": AdaptiveClassifier(), "skada": TunedSkada()}, {}, []
    for model in models.values():
        score(model, cases.suite(seed)[-3])  # Imports and compiles.
    for task, (name, model) in product(cases.suite(seed), models.items()):
        began = time.process_time()
        rows.append((name, task.family, score(model, task)))
        seconds[name] = seconds.get(name, 0) + time.process_time() - began
    return by_family(rows).assign(seconds=pd.Series(seconds))


def moons(seed):
    """Accuracy on 1,500 fresh target rows, over both kinds of sample, both directions and 5 draws."""
    rows = []
    for kind, sign, angle, draw in product(("make_moons", "dataset=moons"), (1, -1), range(20, 90, 10), range(5)):
        X, y, X_target, X_test, y_test = cases.moons(kind, sign * angle, 10 * seed + draw)
        for name, align in ("default", True), ("with rigid", ["moments", "covariance", "rigid"]):
            found = AdaptiveClassifier(align=align).fit(X, y, X_target=X_target).score(X_test, y_test)
            rows.append((name, f"{angle}°", 100 * found))
    return by_family(rows)


def no_shift(seed):
    """Accuracy on random halves of one population, against method=sf tuned on the source."""
    tuned = SimilarityClassifier(validator="source_cv")
    tasks = [task for draw in range(2) for task in cases.shifted("none", 2 * seed + draw)]
    return compare({"sf": tuned, "adaptive": AdaptiveClassifier()}, tasks)


def shifts(seed):
    """Accuracy under made-up shifts. The baseline standardises its columns, as some are in raw units."""
    baseline, rows = SourceOnly(C=1, preprocessor=StandardScaler()), []
    for kind, draw in product(("class shares", "units", "selection"), range(2)):
        for task in cases.shifted(kind, 2 * seed + draw):
            rows.append((f"{kind}: source_only", task.family, score(baseline, task)))
            rows.append((f"{kind}: adaptive", task.family, score(AdaptiveClassifier(), task)))
    return by_family(rows)


def settings(seed):
    """The suite with one setting moved at a time, and with the one that does best on the other six families."""
    tables = [compare({"shipped": AdaptiveClassifier()}, cases.suite(seed))]
    tables += [compare({name: AdaptiveClassifier(**each)}, cases.suite(seed)) for name, each in SETTINGS.items()]
    table = pd.concat(tables).drop(columns="mean")
    chosen = {family: table.drop(columns=family).mean(axis=1).idxmax() for family in table}
    table.loc["chosen without the family"] = [table.loc[row, family] for family, row in chosen.items()]
    return table.assign(mean=table.mean(axis=1))


def labelled(seed):
    """Accuracy on the second half of each target, with labels for some rows of the first."""
    rows = []
    for task, count in product(cases.suite(seed), (0, 10, 50)):
        half = len(task.y_target) // 2
        extra = {"X_labelled": task.X_target[:count], "y_labelled": task.y_target[:count]} if count else {}
        model = AdaptiveClassifier().fit(task.X, task.y, X_target=task.X_target[count:], **extra)
        rows.append((f"{count} labels", task.family, 100 * model.score(task.X_target[half:], task.y_target[half:])))
    return by_family(rows)


PARTS = suite, speed, moons, no_shift, shifts, settings, labelled, calibration, regret

if __name__ == "__main__":
    by_name = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=by_name)
    parser.add_argument("--seed", type=int, default=0, help="draws the rows of each domain")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for name in arguments.parts:
            print(f"\n{name}: {by_name[name].__doc__}")
            print(by_name[name](arguments.seed).round(1).to_string(), flush=True)
