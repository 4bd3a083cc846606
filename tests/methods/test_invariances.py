"""What must change no prediction of any method: constant columns, the order of the columns and the classes' names."""

from functools import cache
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from daframe import SimilarityClassifier, registry

METHODS = [
    plugin.name
    for plugin in registry.plugins("method")
    if plugin.built_in and (plugin.name != "skada" or find_spec("skada"))
]
N_ROWS = 62
#: Sorted, they come in another order than the classes that they stand for.
NAMES = {2: np.array(["pear", "apple"]), 3: np.array(["pear", "apple", "fig"])}


@cache
def domains(n_classes):
    """Classes that overlap and a target that is shifted, so that many rows are near the boundary."""
    rng = np.random.default_rng(n_classes)
    centres = rng.normal(size=(n_classes, 3))
    y, y_target = (rng.permutation(N_ROWS) % n_classes for _ in range(2))
    X, X_target = (centres[labels] + rng.normal(size=(N_ROWS, 3)) for labels in (y, y_target))
    return X, y, 1.2 * X_target + 0.5, y_target


def as_table(X):
    return pd.DataFrame(X, columns=["a", "b", "c"]).assign(ward=np.where(X[:, 0] + X[:, 1] > 0.5, "east", "west"))


def predictions(method, n_classes, rows, names=None):
    X, y, X_target, y_target = domains(n_classes)
    names = np.arange(n_classes) if names is None else names
    plugin = registry.get("method", method)
    settings = {"y_target": names[y_target]} if "y_target" in plugin.receives else {}
    return plugin.build(**settings).fit(rows(X), names[y], X_target=rows(X_target)).predict(rows(X_target))


@cache
def expected(method, n_classes, rows):
    return predictions(method, n_classes, rows)


CHANGES = {
    "zeros": (np.asarray, lambda X: np.hstack([X, np.zeros((len(X), 4))])),
    "constants": (np.asarray, lambda X: np.hstack([np.full((len(X), 4), [7, 0, -0.1, 300]), X])),
    "order": (np.asarray, lambda X: X[:, [2, 0, 1]]),
    "table": (as_table, lambda X: as_table(X).assign(site="north", year=2020.0).iloc[:, ::-1]),
}


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("method", METHODS)
def test_constant_and_reordered_columns_change_no_prediction(method, change, n_classes):
    plain, changed = CHANGES[change]
    np.testing.assert_array_equal(predictions(method, n_classes, changed), expected(method, n_classes, plain))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("method", METHODS)
def test_other_names_for_the_classes_change_no_prediction(method, n_classes):
    names = NAMES[n_classes]
    found = predictions(method, n_classes, np.asarray, names)
    np.testing.assert_array_equal(found, names[expected(method, n_classes, np.asarray)])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_nor_do_they_change_which_rows_are_drawn_from_many(form):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 3)), rng.integers(3, size=600)
    changed = np.hstack([np.full((600, 1), 7), X[:, ::-1]])
    model = SimilarityClassifier(max_landmarks=20, max_tuning_rows=100)
    plain = model.fit(form(X), y).predict(form(X))
    np.testing.assert_array_equal(model.fit(form(changed), NAMES[3][y]).predict(form(changed)), NAMES[3][plain])
