"""The 43 real tasks, in 7 families, on which methods and estimates are measured.

    from tasks import tasks
    [model.fit(task.X, task.y, X_target=task.X_target).score(task.X_target, task.y_target) for task in tasks()]

They are the named benchmarks' conventional pairs, with at most 1,000 rows a domain.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import PCA

from daframe import registry
from daframe.datasets import Domains
from daframe.methods.inputs import stack_raw

MAX_ROWS = 1000
FAMILIES = {
    "surf": "office_caltech",
    "reviews": "amazon_reviews",
    "digits": "mnist_usps",
    "gas": "gas_drift",
    "heart": "heart_disease",
    "wine": "wine_quality",
    "mushroom": "mushroom",
}


class Task(NamedTuple):
    """Prepared rows, with the classes numbered from 0."""

    family: str
    name: str
    X: np.ndarray
    y: np.ndarray
    X_target: np.ndarray
    y_target: np.ndarray


def tasks(seed: int = 0, families: Iterable[str] = FAMILIES) -> Iterator[Task]:
    """The seed draws each domain's rows."""
    for family in families:
        plugin = registry.get("dataset", FAMILIES[family])
        for pair in plugin.build().tasks():
            data = plugin.build(**pair, max_rows=MAX_ROWS, resample=1).load(seed)
            X = _prepared(data)
            y = pd.factorize(np.concatenate([data.y, data.y_target]), sort=True)[0]
            (X, X_target), (y, y_target) = (np.split(both, [len(data.y)]) for both in (X, y))
            yield Task(family, "{source}>{target}".format(**pair), X, y, X_target, y_target)


def _prepared(data: Domains) -> np.ndarray:
    X, projection = data.preprocessor[:-1].fit_transform(stack_raw([data.X, data.X_target])), data.preprocessor[-1]
    if X.shape[1] > projection.above and not sparse.issparse(X):
        # The tasks are defined by the randomised solver's own scores. Projecting on its axes, as a model that must take
        # new rows does, gives slightly different last components.
        X = PCA(projection.components, svd_solver="randomized", random_state=0).fit_transform(X)
    return projection.fit_transform(X)
