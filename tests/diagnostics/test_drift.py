import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition import TruncatedSVD

from daframe.diagnostics.drift import Drift


def correlated(n, seed, sign=1):
    X = np.random.default_rng(seed).normal(size=(n, 2))
    return np.column_stack([X[:, 0], sign * 0.95 * X[:, 0] + 0.31 * X[:, 1]])


def words(n, seed, topic=0):
    rates = np.roll(np.r_[np.full(30, 0.5), np.full(1470, 0.01)], 30 * topic)
    return sparse.csr_matrix(np.random.default_rng(seed).random((n, 1500)) < rates, dtype=float)


@pytest.mark.parametrize("draw", [correlated, words])
def test_fresh_rows_raise_no_alarm(draw):
    target = draw(300, 0)
    drift = Drift.fit(target, target)
    for seed, n in enumerate([1, 2, 10, 100, 300, 2000] * 2, start=1):
        assert drift.check(rows := draw(n, seed), rows) == []
    assert drift.check(target, target) == []


def test_a_change_that_no_single_column_shows_is_found():
    target, new = correlated(600, 0), correlated(300, 1, sign=-1)
    assert "taken together" in Drift.fit(target, target).check(new, new)[0]


def test_a_new_topic_in_sparse_rows_is_found():
    target, new = words(400, 0), words(200, 1, topic=1)
    assert Drift.fit(target, target).check(new, new)


@pytest.mark.parametrize("as_text", [False, True])
def test_components_fitted_to_the_target_raise_no_alarm_on_fresh_rows(as_text):
    def raw(X):
        return pd.DataFrame({"note": [" ".join(f"w{k}" for k in row.indices) for row in X]}) if as_text else X

    target, fresh, moved = words(200, 0), words(1000, 1), words(200, 2, topic=1)
    prepare = TruncatedSVD(20, random_state=0).fit(target).transform
    drift = Drift.fit(raw(target), prepare(target), {"note": "text"} if as_text else None)
    assert drift.check(raw(fresh), prepare(fresh)) == []
    assert drift.check(raw(moved), prepare(moved))


def test_the_alarm_names_the_columns():
    X = correlated(400, 0)
    target = pd.DataFrame({"weight": X[:, 0] + 70, "age": X[:, 1], "site": ["a", "b"] * 200})
    drift = Drift.fit(target, X)
    assert "'weight' (typically" in drift.check(target.assign(weight=target["weight"] * 2.2)[:8], X[:8])[0]
    assert "'age' (missing 0% → 100%)" in drift.check(target.assign(age=np.nan), X)[0]
    assert "'site'" in drift.check(target.assign(site="c"), X)[0]
