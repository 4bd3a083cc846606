"""Tuning within a run, and SKADA-bench's protocol."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from daframe import DaframeError
from daframe.config.composer import hydra_session
from daframe.config.plan import make_plan, settings_of
from daframe.config.request import Request
from daframe.experiment import protocol, runner
from daframe.experiment.result import Result
from daframe.methods.baselines import SourceOnly
from daframe.methods.skada_catalogue import CATALOGUE
from daframe.methods.tuning.path import Direction
from daframe.reporting.studies.protocol import Protocol

FIVE = "source_cv,importance_weighted,skada_entropy,skada_neighbourhood_density,skada_mixval"
GRID = [0.001, 0.1, 100]
TUNED = "method=source_only method.C=[0.001,0.1,100]"


def configs(line):
    with hydra_session(None) as composer:
        settings, hydra = settings_of(Request(line.split()))
        return [job.config for job in make_plan(composer, settings, composer.with_hydra(hydra)).jobs]


def run(line):
    (config,) = configs(f"dataset.n=80 dataset.n_test=20 dataset.angle=50 n_jobs=1 diagnostics=false {line}")
    data = runner.load(config)
    return runner.run(config, data), data


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ("method=source_only method.C=[0.01,1]", "C"),
        ("method=sklearn method.params.C=[0.01,1]", "C"),
        ("method=adaptive method.hedging=[0,1]", "hedging"),
        ("method=bound_l1 similarity.beta=[0.01,1]", "similarity.beta"),
    ],
)
def test_a_run_has_each_candidates_score_and_the_choice(line, key):
    result, _ = run(f"{line} validator=reverse")
    table = result.tables["validation"]
    assert (table[key].nunique(), table["selected"].sum()) == (2, 1)
    assert result.metrics["validation/score"] == table["score"].max()
    assert f"chose {key}={table[key][table['selected']].item():g}." in result.texts["validation"]


def test_the_theory_describes_the_chosen_similarity_classifier():
    line = "method=bilinear similarity=gaussian diagnostics=true"
    tuned, _ = run(f"{line} similarity.width=[30,0.5] validator=source_cv")
    fixed, _ = run(f"{line} similarity.width=0.5")
    theory = {name: value for name, value in fixed.metrics.items() if name.startswith(("goodness", "margin"))}
    assert theory
    assert "goodness/held_out" in tuned.metrics.keys() - fixed.metrics.keys()
    assert {name: tuned.metrics[name] for name in theory} == pytest.approx(theory)


def test_a_validator_with_nothing_to_choose_is_noted():
    result, _ = run("method=source_only validator=source_cv")
    assert "chose nothing: method=source_only" in result.notes[-1]
    assert "validation/score" in result.metrics


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("method=source_only method.C=[1,high]", "grid of method.C must be a number"),
        ("dataset.angle=[10,20]", "must be a number"),
        ("protocol.validators=[oracle]", "always run"),
        ("protocol.validators=[revers]", "Did you mean"),
        ("protocol.validators=[reverse] protocol.held_out=1", "between 0 and 1"),
    ],
)
def test_bad_settings_are_refused(line, cause):
    with pytest.raises(DaframeError, match=cause):
        run(line)


def test_both_domains_are_split_by_the_seed():
    (config,) = configs("protocol.validators=[reverse] dataset.n=100")
    whole = runner.load(config | {"protocol": None})
    first, second = (protocol.split(config | {"seed": seed}, whole) for seed in (0, 1))
    for kept, held_out, rows in (first.X, first.X_source_test, whole.X), (first.X_target, first.X_test, whole.X_target):
        assert (len(kept), len(held_out)) == (80, 20)
        assert sorted(map(tuple, [*kept, *held_out])) == sorted(map(tuple, rows))
    np.testing.assert_array_equal(whole.X_target[first.file_rows - 1], first.X_target)
    assert first.digests()["source"] != second.digests()["source"]


def test_held_out_scores_and_regret_equal_those_of_separate_fits():
    result, data = run(f"{TUNED} protocol.validators=[reverse,skada_entropy]")
    models = [LogisticRegression(C=C).fit(data.X, data.y) for C in GRID]
    target = [model.score(data.X_test, data.y_test) for model in models]
    oracle = np.argmax([model.score(data.X_target, data.y_target) for model in models])
    table = result.tables["protocol"].set_index("validator")
    assert table["oracle"].tolist() == [False, False, True]
    assert table.loc["oracle", "candidate"] == oracle
    for name in "reverse", "skada_entropy":
        chosen = GRID.index(SourceOnly(C=GRID, validator=name).fit(data.X, data.y, X_target=data.X_target).C)
        source = models[chosen].score(data.X_source_test, data.y_source_test)
        found = table.loc[name, ["candidate", "accuracy/source_test", "accuracy/test", "regret"]].tolist()
        assert found == pytest.approx([chosen, source, target[chosen], target[oracle] - target[chosen]], abs=1e-5)
    assert result.metrics["accuracy/test"] == pytest.approx(table.loc["reverse", "accuracy/test"], abs=1e-5)


@pytest.mark.parametrize("method", [TUNED, "method=sf similarity.width=1 method.lam=[0.1,1,10]"])
def test_five_validators_need_no_more_fits_than_one(monkeypatch, method):
    fits, fit, solve = [], SourceOnly._fit, Direction.fit
    monkeypatch.setattr(SourceOnly, "_fit", lambda *given: (fits.append(1), fit(*given))[1])
    monkeypatch.setattr(Direction, "fit", lambda *given: (fits.extend(given[1]), solve(*given))[1])
    counts = []
    for validators in "source_cv", FIVE:
        fits.clear()
        run(f"{method} protocol.validators=[{validators}]")
        counts.append(len(fits))
    # Three folds and all rows for each candidate. The final fit of sf is no `Direction`'s.
    assert counts == [3 * 4 + (method == TUNED)] * 2


def test_the_targets_labels_reach_only_the_oracle():
    (config,) = configs(f"{TUNED} protocol.validators=[{FIVE},reverse] protocol.held_out=0.3 diagnostics=false")
    whole = runner.load(config | {"protocol": None})
    true, flipped = (
        runner.run(config, protocol.split(config, replace(whole, y_target=labels)))
        for labels in (
            whole.y_target,
            np.where(whole.y_target == whole.y[0], whole.y[whole.y != whole.y[0]][0], whole.y[0]),
        )
    )
    seeing = ["oracle", "accuracy/test"]
    pd.testing.assert_frame_equal(*(each.tables["candidates"].drop(columns=seeing) for each in (true, flipped)))
    pd.testing.assert_frame_equal(true.predictions, flipped.predictions)
    np.testing.assert_allclose(true.tables["candidates"][seeing] + flipped.tables["candidates"][seeing], 1, atol=1e-5)


def test_the_runs_own_model_is_the_one_that_validator_names():
    result, data = run(f"{TUNED} protocol.validators=[source_cv] validator=oracle")
    assert result.oracle
    assert GRID[int(result.tables["protocol"]["candidate"].iloc[-1])] == result.predictor.method.C
    assert len(data.y) == 64


def test_the_preset_has_every_skada_method():
    found = configs("experiment=skada_bench dataset=wine_quality seed=0")
    assert {config["method"].get("adapter") for config in found} == {None, *CATALOGUE}


def test_the_study_averages_each_dataset_first_and_leaves_out_incomplete_means(tmp_path):
    def result(method, dataset, seed, accuracy):
        table = pd.DataFrame({"validator": ["reverse", "oracle"], "accuracy/test": [accuracy, 0.9]})
        table = table.assign(**{"regret": [0.9 - accuracy, 0], "accuracy/source_test": 1.0})
        return Result(
            {"dataset": {"name": dataset}, "method": {"name": method}, "seed": seed}, tables={"protocol": table}
        )

    runs = [("wine", 0, 0.8), ("wine", 1, 0.6), ("digits", 0, 0.5)]
    Protocol().write([result("sf", *each) for each in runs] + [result("sklearn", *each) for each in runs[1:]], tmp_path)
    target, regret, datasets = (
        pd.read_csv(tmp_path / f"protocol_{name}.csv", index_col="method", na_values="–")
        for name in ("target", "regret", "datasets")
    )
    assert target.loc["sf"].to_dict() == {"reverse": 60, "target labels (oracle)": 90}
    assert regret.loc["sf"].to_dict() == {"reverse": 30}
    assert target.loc["sklearn"].isna().all()
    assert datasets.loc["sklearn"].dropna().to_dict() == {"digits": 50}
