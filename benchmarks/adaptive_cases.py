"""The tasks of benchmarks/adaptive.py beyond the suite itself."""

import os
from functools import cache

import numpy as np
from joblib import Memory
from sklearn import datasets
from sklearn.preprocessing import scale
from tasks import Task, tasks

from daframe.datasets.moons import CENTRE, Moons
from daframe.theory.densities import rotate


def _listed(seed):
    return list(tasks(seed))


#: The suite for a seed. DAFRAME_BENCHMARK_CACHE names a folder that keeps it between commands.
suite = cache(Memory(os.environ.get("DAFRAME_BENCHMARK_CACHE"), verbose=0).cache(_listed))


def moons(kind, angle, seed):
    """A source, a target and fresh target rows: evenly spaced as scikit-learn's are, or drawn as dataset=moons does."""
    if kind == "dataset=moons":
        data = Moons(angle).load(seed)
        return data.X, data.y, data.X_target, data.X_test, data.y_test
    (X, y), (X_target, _), (X_test, y_test) = (
        datasets.make_moons(n, noise=0.05, random_state=3 * seed + k) for k, n in enumerate((300, 300, 1500))
    )
    return X, y, rotate(X_target, angle, CENTRE), rotate(X_test, angle, CENTRE), y_test


def populations():
    """One source of each family of the suite, and three of scikit-learn's datasets in their own units."""
    firsts = {task.family: (task.X, task.y) for task in reversed(suite(0))}
    loaders = {
        "cancer": datasets.load_breast_cancer,
        "8x8 digits": datasets.load_digits,
        "cultivars": datasets.load_wine,
    }
    return dict(reversed(firsts.items())) | {name: load(return_X_y=True) for name, load in loaders.items()}


def shifted(kind, seed):
    """Each population split in two, with a made-up shift of the second half."""
    rng = np.random.default_rng(seed)
    for name, (X, y) in populations().items():
        chosen = rng.random(len(y)) < 0.5
        if kind == "selection":
            standard = scale(X)
            leading = standard @ np.linalg.svd(standard, full_matrices=False)[2][0]
            chosen = scale(leading) + rng.normal(size=len(y)) > 0
        X_target, y_target = X[chosen], y[chosen]
        if kind == "class shares":
            kept = rng.random(len(y_target)) < rng.permutation(np.geomspace(1, 0.12, y.max() + 1))[y_target]
            X_target, y_target = X_target[kept], y_target[kept]
        if kind == "units":
            factors, offsets = np.exp(0.3 * rng.normal(size=X.shape[1])), 0.7 * rng.normal(size=X.shape[1])
            X_target = (X_target - X.mean(axis=0)) * factors + X.mean(axis=0) + offsets * X.std(axis=0)
        yield Task(name, kind, X[~chosen], y[~chosen], X_target, y_target)
