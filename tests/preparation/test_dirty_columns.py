"""Each fault is named and gives the clean table's rows; its honest lookalike is left alone."""

import numpy as np
import pandas as pd
import pytest

from daframe.preparation import SERIOUS, Preparation

N = 600


def draw(seed, share=0.5):
    rng = np.random.default_rng(seed)
    y = (rng.random(N) < share).astype(int)
    return pd.DataFrame(rng.normal(size=(N, 4)) + np.outer(y, [1.5, 1.5, 1.5, 0]), columns=list("abcd")), y


(SOURCE, Y), (TARGET, Y_TARGET) = draw(0), draw(1)


@pytest.fixture
def rng():
    return np.random.default_rng(2)


def fit(source=SOURCE, target=TARGET, y=Y, **settings):
    return Preparation(**settings).fit_domains(source, y, target)


def named(fitted):
    return [finding[:2] for finding in fitted.findings_]


def assert_left_out(kind, source_cells, target_cells, order=slice(None)):
    source, target = SOURCE.iloc[order].assign(z=source_cells), TARGET.assign(z=target_cells)
    fitted = fit(source, target, Y[order])
    assert named(fitted) == [(kind, "z")] and "left out" in fitted.treatments()["treatment"].iloc[-1]
    np.testing.assert_allclose(fitted.transform(target), fit().transform(TARGET), atol=1e-12)


HONEST = {
    "normal": lambda rng: rng.normal(size=N),
    "long tail": lambda rng: rng.lognormal(0, 1.5, N),
    "mostly zero": lambda rng: rng.lognormal(8, 1, N) * (rng.random(N) < 0.1),
    "often zero": lambda rng: rng.gamma(2, 20, N).round() * (rng.random(N) < 0.6),
    "counts": lambda rng: rng.poisson(3, N),
    "percent": lambda rng: rng.integers(0, 100, N),
    "degrees": lambda rng: rng.normal(8, 3, N).round().clip(-1),
    "signs": lambda rng: rng.integers(-1, 2, N),
    "rare flag": lambda rng: (rng.random(N) < 0.02) * 1000,
    "sorted amounts": lambda rng: np.sort(rng.lognormal(10, 1, N).round()),
    "sorted days": lambda rng: pd.date_range("2020-01-01", periods=N),
}


@pytest.mark.parametrize("kind", HONEST)
def test_honest_columns_are_left_alone(kind):
    for rng in np.random.default_rng(0).spawn(5):
        assert named(fit(SOURCE.assign(z=HONEST[kind](rng)), TARGET.assign(z=HONEST[kind](rng)))) == []


@pytest.mark.parametrize("domain", ["source", "target"])
@pytest.mark.parametrize("cells", [[1000], [-300], [400, 9000, -2000]])
def test_wild_cells_are_held_at_the_edge(domain, cells):
    tables = {"source": SOURCE.copy(), "target": TARGET.copy()}
    tables[domain].loc[7 : 6 + len(cells), "a"] = cells
    fitted = fit(**tables)
    worst = int(np.argmax(np.abs(cells)))
    assert (
        named(fitted) == [("wild_cells", "a")]
        and f"{cells[worst]} in {domain} row {8 + worst}" in fitted.findings_[0][2]
    )
    np.testing.assert_allclose(fitted.transform(SOURCE), fit().transform(SOURCE), atol=0.1)
    assert np.abs(fitted.prepare(tables[domain], domain).numbers).max() < 4.5


def test_a_wild_cell_is_found_beyond_the_sample(rng):
    source = pd.DataFrame(rng.normal(size=(100_000, 2)), columns=["a", "b"])
    source.loc[77_777, "b"] = 1e6
    assert "row 77,778" in fit(source, None, None).findings_[0][2]


@pytest.mark.parametrize(
    ("code", "measure"),
    [
        (-999, lambda x: x),
        (-32768, lambda x: x),
        (9.96921e36, lambda x: x),
        (-1.7976931348623157e308, lambda x: x),
        (9999, lambda x: 50 + 10 * x),
        (99, lambda x: x.round().clip(-1, 3) + 2),
        (-999, lambda x: 30_000 * np.exp(x)),
        (-1, lambda x: (50 + 10 * x).round()),
        (0, lambda x: 130 + 15 * x),
        (pd.Timestamp("1900-01-01"), lambda x: pd.Timestamp("2020-01-01") + pd.to_timedelta((99 * x).round(), "D")),
    ],
)
def test_placeholders_are_gaps(code, measure, rng):
    unknown = rng.random(N) < 0.15
    source, target = (table.assign(a=measure(table["a"]).mask(unknown, code)) for table in (SOURCE, TARGET))
    clean = [table.assign(a=table["a"].mask(unknown)) for table in (source, target)]
    fitted = fit(source, target)
    assert named(fitted) == [("placeholder", "a")]
    np.testing.assert_array_equal(fitted.prepare(target).native, fit(*clean).prepare(clean[1]).native)


def test_zeros_that_another_column_explains_are_honest(rng):
    bought = rng.random(N) < 0.5
    source, target = (table.assign(bought=bought * 1, price=bought * (100 + table["d"])) for table in (SOURCE, TARGET))
    assert named(fit(source, target)) == []


@pytest.mark.parametrize("write", [lambda n: n, lambda n: -n, lambda n: pd.to_datetime(1.6e9 + n, unit="s")])
def test_a_serial_number_of_a_sorted_source(write, rng):
    tickets = [write(np.cumsum(rng.integers(1, 50, N))) for _ in range(2)]
    assert_left_out("serial", *tickets, order=np.argsort(Y, kind="stable"))


def test_a_file_may_be_sorted_by_a_measurement():
    source, target = (table.assign(z=table["a"].rank() * 3).sort_values("z") for table in (SOURCE, TARGET))
    assert named(fit(source, target, Y[source.index])) == []


def test_columns_that_do_not_overlap(rng):
    days = pd.to_timedelta(rng.integers(0, 180, N), "D")
    assert_left_out("no_overlap", pd.Timestamp("2021-01-01") + days, pd.Timestamp("2021-06-01") + days)
    assert_left_out("no_overlap", rng.choice(["north", "east"], N), rng.choice(["south", "west"], N))
    assert_left_out("no_overlap", 1, rng.normal(size=N))
    assert_left_out("lost", rng.normal(size=N), np.nan)


def test_later_years_are_held_at_the_last_known_one(rng):
    source, target = SOURCE.assign(year=rng.integers(1990, 2005, N)), TARGET.assign(year=rng.integers(2030, 2045, N))
    fitted = fit(source, target)
    assert named(fitted) == [("no_overlap", "year")]
    np.testing.assert_array_equal(fitted.transform(target), fitted.transform(target.assign(year=2004)))


@pytest.mark.parametrize(
    ("factor", "shift"), [(1000, 5000), (0.001, 0), (100, 0), (2.54, 0), (1.8, 32), (17, 0), (1, 500)]
)
def test_other_units_are_converted(factor, shift):
    source, clean = (table.assign(a=20 + 3 * table["a"]) for table in (SOURCE, TARGET))
    target = clean.assign(a=factor * clean["a"] + shift)
    fitted, expected = fit(source, target), fit(source, clean)
    assert named(fitted) == [("other_units", "a")]
    np.testing.assert_allclose(fitted.transform(target), expected.transform(clean), atol=0.25)
    np.testing.assert_allclose(fitted.prepare(source, "source").numbers, expected.transform(source), atol=0.25)


def test_a_common_conversion_keeps_a_real_shift():
    source, clean = SOURCE.assign(a=20 + SOURCE["a"]), TARGET.assign(a=20.4 + TARGET["a"])
    target = clean.assign(a=1000 * clean["a"])
    np.testing.assert_allclose(fit(source, target).transform(target), fit(source, clean).transform(clean), atol=1e-9)


@pytest.mark.parametrize("measure", [lambda x: 10 + x, np.exp, lambda x: x.rank()])
@pytest.mark.parametrize("column", ["a", "d"])
def test_a_population_split_by_a_column_is_not_converted(column, measure):
    both = pd.concat([SOURCE, TARGET], ignore_index=True)
    both[column] = measure(both[column])
    for low in both[column] < both[column].median(), both[column] >= both[column].median():
        assert named(fit(both[low], both[~low], np.append(Y, Y_TARGET)[low])) == [("no_overlap", column)]


def test_a_target_of_one_class_is_not_converted(rng):
    y = (np.arange(N) % 25 == 0).astype(int)
    source, target = SOURCE.assign(z=rng.gamma(16, 10 + 15.4 * y)), TARGET.assign(z=rng.gamma(16, 25.4, N))
    assert named(fit(source, target, y)) == []


def test_a_narrower_population_is_not_converted():
    assert named(fit(SOURCE, TARGET[(TARGET["a"] - 0.7).abs() < 0.2])) == []


def test_a_leak_of_the_source_is_left_out(rng):
    noise = rng.permutation(Y)
    assert_left_out("leak", Y, noise)
    assert_left_out("leak", Y, 0)
    assert_left_out("leak", np.where(rng.random(N) < 0.08, 1 - Y, Y), noise)
    assert_left_out("leak", np.array(["open", "closed"])[Y], np.array(["open", "closed"])[noise])
    assert_left_out("leak", Y + rng.normal(0, 0.1, N), noise + rng.normal(0, 0.1, N))
    assert_left_out("leak", np.where(Y, rng.normal(size=N), np.nan), np.where(noise, rng.normal(size=N), np.nan))


def test_any_number_of_fields_that_are_filled_in_later_are_left_out(rng):
    later = {f"z{index}": Y * rng.gamma(9, 10, N) for index in range(5)}
    fitted = fit(SOURCE.assign(**later), TARGET.assign(**dict.fromkeys(later, 0.0)))
    assert named(fitted) == [("leak", name) for name in later]


def test_any_number_of_copies_of_the_label_are_left_out(rng):
    names, noise = [f"z{index}" for index in range(5)], rng.permutation(Y)
    fitted = fit(SOURCE.assign(**dict.fromkeys(names, Y)), TARGET.assign(**dict.fromkeys(names, noise)))
    assert named(fitted) == [("leak", name) for name in names]


def three_classes(seed, shares=(1 / 3, 1 / 3, 1 / 3)):
    rng = np.random.default_rng(seed)
    y = rng.choice(3, N, p=shares)
    return pd.DataFrame(rng.normal(size=(N, 3)) + 1.5 * np.eye(3)[y], columns=list("abc")), y


def test_a_leak_of_one_class_among_several(rng):
    (source, y), (target, _) = three_classes(0, (0.4, 0.2, 0.4)), three_classes(1, (0.4, 0.2, 0.4))
    amounts = rng.gamma(9, 10, N)
    for own, other in (
        (y == 1, rng.random(N) < 0.2),
        (amounts * (y == 1), 0.0),
        (np.where(y == 1, amounts, np.nan), np.nan),
    ):
        assert named(fit(source.assign(z=own), target.assign(z=other), y)) == [("leak", "z")]


@pytest.mark.parametrize("shares", [(0.4, 0.2, 0.4), (0.1, 0.8, 0.1), (0.5, 0, 0.5)])
def test_an_honest_mark_of_one_class_is_kept_whatever_its_share(shares):
    (source, y), (target, y_target) = three_classes(0, (0.4, 0.2, 0.4)), three_classes(1, shares)
    fitted = fit(source.assign(z=y == 1), target.assign(z=y_target == 1), y)
    assert not fitted.left_out_ and named(fitted) == ([] if shares[1] else [("suspected_leak", "z")])


def test_an_unfilled_field_is_named_even_if_its_class_really_is_rarer(rng):
    target = draw(3, 0.15)[0].assign(z=0.0)
    assert named(fit(SOURCE.assign(z=Y * rng.gamma(9, 10, N)), target)) == [("leak", "z")]
    assert named(fit(SOURCE.assign(z=Y * (rng.random(N) < 0.8)), target)) == [("suspected_leak", "z")]


def test_counts_with_a_longer_tail_are_not_in_other_units(rng):
    source = rng.geometric(0.15, N)
    target = np.where(source == 1, 1, 12 * source)
    assert named(fit(SOURCE.assign(z=source), TARGET.assign(z=target))) == []


def test_a_text_that_the_target_lacks_is_left_out():
    assert_left_out("lost", [f"closed as {label} by clerk {row}" for row, label in enumerate(Y)], None)


def test_a_flag_too_rare_for_the_sample_is_kept(rng):
    source = pd.DataFrame({"a": rng.normal(size=100_000), "z": np.arange(100_000) == 7})
    assert named(fit(source, source, source["a"] > 0)) == []


@pytest.mark.parametrize("noise", [0.1, 0.25, 0.4])
@pytest.mark.parametrize("share", [0.5, 0.1, 0.97, 0.01, 0, 1])
def test_an_honestly_strong_column_is_kept_whatever_the_balance(share, noise, rng):
    target, y = draw(3, share)
    assert named(fit(SOURCE.assign(z=rng.normal(Y, noise)), target.assign(z=rng.normal(y, noise)))) == []


def test_a_copy_of_the_label_in_both_domains_is_kept_but_serious():
    fitted = fit(SOURCE.assign(z=Y), TARGET.assign(z=Y_TARGET))
    assert named(fitted) == [("suspected_leak", "z")] and "z" in fitted.layout_.origins and "suspected_leak" in SERIOUS


def test_a_column_is_not_left_out_if_it_was_given_a_kind_or_is_the_last(rng):
    source, target = SOURCE.assign(z=Y), TARGET.assign(z=rng.permutation(Y))
    assert "z" in fit(source, target, kinds={"Z": "number"}).layout_.origins
    assert fit(source[["z"]], target[["z"]].assign(z=np.nan)).layout_.origins == ["z"]
