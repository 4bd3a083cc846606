import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import ks_2samp

from daframe.diagnostics.balance import measured_shares
from daframe.diagnostics.columns import as_frames, compare_columns, histogram
from daframe.diagnostics.findings import column_findings, placeholders
from daframe.diagnostics.support import outside_support


def table(n, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "size": rng.normal(200, 30, n),
            "count": rng.poisson(2, n),
            "colour": rng.choice(["red", "green", "blue"], n),
            "code": rng.integers(0, 400, n).astype(str),
            "gappy": np.where(rng.random(n) < 0.3, np.nan, rng.random(n)),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 300, n), "D"),
        }
    )


def findings(source, target):
    return {finding.kind: finding for finding in column_findings(source, target, compare_columns(source, target))}


def test_the_shift_of_a_number_is_the_kolmogorov_smirnov_statistic():
    source, target = table(300, 0), table(200, 1)
    target["size"] += 25
    ranking = compare_columns(source, target).set_index("column")
    assert ranking.index[0] == "size"
    for name in ("size", "count"):
        assert ranking.loc[name, "shift"] == pytest.approx(ks_2samp(source[name], target[name]).statistic)
    assert list(ranking.index[ranking["significant"]]) == ["size"]


def test_samples_of_one_distribution_are_not_called_shifted():
    alarms = [compare_columns(table(n, n), table(200, n + 1))["significant"].any() for n in range(20, 420, 10)]
    assert sum(alarms) <= 1


def test_each_kind_of_change_is_found_and_counted():
    source, target = table(400, 0).drop(columns="code"), table(300, 1)
    target.loc[:19, "size"] = 0
    target.loc[:59, "colour"] = "pink"
    target.loc[:99, "count"] = np.nan
    target["gappy"] = np.nan
    target["day"] += pd.Timedelta(days=400)
    found = findings(source, target)
    assert "'size' is exactly 0 in 20 target rows" in found["placeholder"].text
    assert "60 of 300" in found["unseen"].text and "'pink'" in found["unseen"].text
    assert "'count' (0% → 33%)" in found["missing"].text
    assert "'gappy' (100% missing)" in found["empty_target"].text
    assert "'day' (median 2020-" in found["values"].text
    assert "empty_source" in findings(target.drop(columns="code"), source)


@pytest.mark.parametrize(
    ("draw", "planted"),
    [
        (lambda rng: rng.normal(20, 5, 300), -999),
        (lambda rng: rng.uniform(0, 80, 300), 9999),
        (lambda rng: rng.integers(1, 800, 300), -1),
        (lambda rng: rng.exponential(1, 300).round(1), None),
        (lambda rng: rng.poisson(6, 300), None),
        (lambda rng: rng.lognormal(8, 1, 300) * (rng.random(300) < 0.3), None),
        (lambda rng: rng.integers(0, 2, 300), None),
        (lambda rng: rng.integers(0, 100, 300), None),
    ],
)
def test_placeholders_are_told_from_honest_zeros_and_extremes(draw, planted):
    source, target = (pd.Series(draw(np.random.default_rng(seed)), dtype=float) for seed in (0, 1))
    if planted is not None:
        target[:7] = planted
    assert placeholders(source, target) == ([] if planted is None else [(planted, 0, 7)])


def test_the_shifted_column_of_a_wide_sparse_matrix_is_found():
    X, X_target = (sparse.random(300, 5000, 0.01, "lil", random_state=seed) for seed in (0, 1))
    X_target[:150, 4321] = 1
    ranking = compare_columns(*as_frames(X.tocsr(), X_target.tocsr()), n_columns=5000)
    assert list(ranking.loc[ranking["significant"], "column"]) == ["x4322"]


@pytest.mark.parametrize(
    ("name", "kind"),
    [("size", "number"), ("count", "number"), ("gappy", "number"), ("code", "category"), ("day", "date")],
)
def test_a_histogram_accounts_for_every_row(name, kind):
    bins = histogram(table(300, 0)[name], table(50, 1)[name], kind)
    assert bins[["source", "target"]].sum().tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize("count", [15, 20, 33, 100])
def test_evenly_spread_whole_numbers_give_even_bars_with_whole_ticks(count):
    column = pd.Series(np.repeat(np.arange(count), 10))
    bins = histogram(column, column, "number")
    assert len(bins) <= 14 and bins["source"][1:-1].nunique() == 1
    assert all(tick.isdigit() for tick in bins["tick"] if tick)


def test_the_share_outside_the_support_is_the_share_that_was_moved():
    X, X_target = np.random.default_rng(0).normal(size=(2, 1000, 3))
    assert outside_support(X, X_target) == pytest.approx(0.05, abs=0.025)
    X_target[:400] += 20
    assert outside_support(X, X_target) == pytest.approx(0.4 + 0.6 * 0.05, abs=0.025)
    assert outside_support(np.repeat(X[:300], 3, axis=0), X_target) == pytest.approx(0.43, abs=0.04)


def test_class_shares_are_estimated_despite_gaps_and_placeholders():
    rng = np.random.default_rng(0)

    def domain(share):
        y = (rng.random(1500) < share).astype(int)
        rows = pd.DataFrame(rng.normal(50 + 5 * y[:, None], 5, (1500, 4)), columns=list("abcd"))
        return rows.assign(e=np.where(rng.random(1500) < 0.2 + 0.5 * y, "yes", "no")), y

    (source, y), (target, _) = domain(0.3), domain(0.7)
    target["a"] = np.nan
    target.loc[:500, "b"], target.loc[1000:, ["c", "e"]] = 0, np.nan
    assert measured_shares(source, y, target)[1] == pytest.approx(0.7, abs=0.05)
    assert measured_shares(source[["a"]], y, target[["a"]]) is None
