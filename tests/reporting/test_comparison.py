from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from daframe import DaframeError
from daframe.experiment.result import Result
from daframe.reporting import write_sweep
from daframe.reporting.comparison import compare
from daframe.reporting.comparison_figures import not_told_apart, values_figure
from daframe.reporting.comparison_files import as_text, write_comparison
from daframe.reporting.runs import differences, label
from daframe.reporting.significance import Friedman
from daframe.reporting.sweep import sweep_figure

GAINS = {
    "source_only": np.zeros(7),
    "better": np.arange(1, 8) / 100,
    "mixed": np.array([-5, -2, -1.5, 0.5, 3, 4.5, 8]) / 100,
    "target_oracle": np.full(7, 0.3),
}


def results(tasks=7, seeds=2):
    return [
        Result(
            {"seed": seed, "dataset": {"name": "moons", "angle": 20.0 * task}, "method": {"name": name, name: 1}},
            {"accuracy/target": 0.5 + GAINS[name][task] + 0.02 * seed, "seconds/fit": GAINS[name][task]},
            oracle=name == "target_oracle",
        )
        for name, task, seed in product(GAINS, range(tasks), range(seeds))
    ]


def signed_rank_p(gains):
    """By going through every pattern of signs."""
    ranks = np.abs(gains).argsort().argsort() + 1
    sums = np.array([np.dot(signs, ranks) for signs in product([-1, 1], repeat=len(gains))])
    return np.mean(np.abs(sums) >= abs(np.sign(gains) @ ranks))


def run(method, value, seed=0, rows=None, overlap=None, **dataset):
    """`rows` stands for the content of the data."""
    return Result(
        {"seed": seed, "dataset": {"name": "own"} | dataset, "method": {"name": method}},
        {"accuracy/target": value} | ({} if overlap is None else {"data/overlap": overlap}),
        digests={} if rows is None else {"source": str(rows), "target": str(rows)},
        oracle="oracle" in method,
    )


def pair(gain, base=0.6, **place):
    return [run("source_only", base, **place), run("new", base + gain, **place)]


def row(comparison, setting="new"):
    return comparison.overall.set_index("setting").loc[setting]


def test_tests_pair_tasks_and_leave_oracles_out():
    overall = compare(results()).overall.set_index("setting")
    assert float(overall.loc["better", "p (Holm)"]) == pytest.approx(2 * signed_rank_p(GAINS["better"]), rel=0.02)
    assert float(overall.loc["mixed", "p (Holm)"]) == pytest.approx(signed_rank_p(GAINS["mixed"]), rel=0.02)
    assert overall.loc["mixed", "higher/tied/lower"] == "4/0/3"
    assert overall.loc["better", "difference"] == "+4.0"
    assert overall["mean rank"][:3].to_dict() == {"source_only": "2.57", "better": "1.14", "mixed": "2.29"}
    assert overall.loc["target_oracle (oracle)", ["mean rank", "p (Holm)"]].isna().all()


@pytest.mark.parametrize("unit", ["task", "dataset", "seed"])
@pytest.mark.parametrize("case", ["same rows", "same rows, random method", "shuffled rows", "fresh rows"])
def test_ten_seeds_that_repeat_a_result_are_one_observation(case, unit):
    def seeded(seed):
        gain = 0.1 + (seed / 1000 if "random" in case else 0)
        rows, overlap = ("a" if "same" in case else seed), (0 if "fresh" in case else None)
        return pair(gain, seed=seed, rows=rows, overlap=overlap)

    comparison = compare([each for seed in range(10) for each in seeded(seed)] * 2, unit=unit)
    assert row(comparison)["higher/tied/lower"] == "1/0/0"
    assert not (comparison.evidence.p_values < 1).any() and pd.isna(row(comparison)["95% interval"])
    assert "significantly" not in comparison.conclusion


def test_the_same_data_under_other_names_counts_once():
    copies = [each for name in "abcdefg" for each in pair(0.1, rows="same", name="files", source=name, target="t")]
    samples = [each for size in range(7) for each in pair(0.3, rows=size, name="public", max_rows=100 + size)]
    comparison = compare(copies + samples)
    assert row(comparison)[["mean", "higher/tied/lower", "p (Holm)"]].tolist() == ["80.0", "2/0/0", "0.5"]
    assert "count once" in comparison.notes[0]


def test_dropping_a_task_never_changes_the_unit():
    p_values = [compare(results(tasks, seeds=5)).evidence.p_values["better"] for tasks in range(7, 0, -1)]
    assert p_values == sorted(p_values) and p_values[2] == pytest.approx(2 * 2 / 2**5)


def test_the_least_p_allows_for_holms_correction():
    comparison = compare(results(tasks=6))
    assert row(comparison, "better")["p (Holm)"] == "0.062"
    assert "can't be below 0.062" in " ".join(comparison.notes)
    assert comparison.conclusion.endswith("no difference can be significant with fewer than 7 tasks.")


def test_the_conclusion_and_its_interval():
    low, high = 100 * np.array(stats.ttest_1samp(GAINS["better"], 0).confidence_interval())
    assert compare(results()).conclusion == (
        "Over 7 tasks, better has the highest mean accuracy/target, 55.0%, +4.0 points against source_only (95% "
        f"interval {low:+.1f} to {high:+.1f}); better is significantly better than source_only at the 5% level."
    )
    assert "better is significantly worse" in compare(results(), "seconds/fit").conclusion


@pytest.mark.parametrize(("overlap", "widening"), [(0, 1), (0.8, np.sqrt(1 + 4 * 5)), (None, np.sqrt(1 + 4 * 5))])
def test_seeds_as_the_unit_allow_for_their_overlap(overlap, widening):
    gains = np.array([3, 5, 4, 6, 4.5]) / 100
    runs = [each for seed, gain in enumerate(gains) for each in pair(gain, seed=seed, rows=seed, overlap=overlap)]
    comparison = compare(runs, unit="seed")
    t = stats.ttest_1samp(gains, 0).statistic / widening
    assert comparison.evidence.p_values["new"] == pytest.approx(2 * stats.t.sf(t, 4))
    assert "only of these tasks" in as_text(comparison, "md")


def test_datasets_as_the_unit_have_one_vote_each():
    runs = [each for k in range(9) for each in pair(0.01 * (k + 1), name="large", part=k)] + pair(-0.15, name="small")
    assert row(compare(runs))[["mean", "higher/tied/lower"]].tolist() == ["63.0", "9/0/1"]
    comparison = compare(runs, unit="dataset")
    assert row(comparison)[["mean", "higher/tied/lower"]].tolist() == ["55.0", "1/0/1"]
    assert comparison.by_dataset.iloc[1].to_dict() == {
        "setting": "new",
        "large": "65.0",
        "small": "45.0",
        "mean": "55.0",
    }


@pytest.mark.parametrize("stray", ["new", "other", "target_oracle"])
def test_an_unrelated_run_changes_no_mean_or_figure(stray):
    comparison = compare([*pair(0.23, name="moons"), run(stray, 0.37, name="files")])
    assert (row(comparison, "source_only")["mean"], row(comparison)["mean"]) == ("60.0", "83.0")
    assert "1 task (files)" in " ".join(comparison.notes) and "37.0" in comparison.table("by_task")
    drawn = {x for line in values_figure(comparison).axes[0].lines for x in np.round(line.get_xdata(), 6)}
    assert drawn == {60, 83}
    assert comparison.runs["counted"].sum() == 2 and len(comparison.runs) == 3


def test_tasks_and_seeds_that_a_setting_lacks_are_left_out_for_all_but_an_oracle_removes_none():
    def lacking(method, angle, seeds):
        def gone(config):
            return (config["method"]["name"], config["dataset"]["angle"]) == (method, angle) and config["seed"] in seeds

        return compare([result for result in results() if not gone(result.config)])

    comparison = lacking("mixed", 120, [0, 1])
    assert row(comparison, "better")[["tasks", "mean", "higher/tied/lower"]].tolist() == [6, "54.5", "6/0/0"]
    assert "(angle=120), for lack of runs of mixed" in comparison.notes[0]
    comparison = lacking("mixed", 120, [1])
    assert comparison.by_task["angle=120"].tolist() == ["50.0", "57.0", "58.0", "80.0"]
    assert "seed 1 of angle=120" in comparison.notes[0]
    comparison = lacking("target_oracle", 120, [0, 1])
    assert row(comparison, "better")["tasks"] == 7 and pd.isna(row(comparison, "target_oracle (oracle)")["mean"])


def test_friedmans_test_and_the_bars_of_its_diagram():
    found = compare(results()).evidence.friedman
    rank_sums = np.array([18, 8, 16])
    assert found.statistic == pytest.approx(12 / (7 * 3 * 4) * (rank_sums**2).sum() - 3 * 7 * 4)
    assert found.p == pytest.approx(np.exp(-found.statistic / 2))
    ranks = pd.Series([1.0, 1.5, 2.2, 2.4, 4.0])
    assert not_told_apart(ranks, Friedman(9, 0.01, 1)) == [(1, 1.5), (1.5, 2.4)]
    assert not_told_apart(ranks, Friedman(1, 0.3, 1)) == [(1, 4)]


@pytest.mark.parametrize("tasks", [2, 9])
def test_the_best_fair_value_of_each_task_is_bold_whichever_way_the_table_lies(tasks):
    values = {"source_only": [0.6] * 9, "new": [0.5] + [0.7] * 8, "target_oracle": [0.9] * 9}
    comparison = compare([run(name, own[k], part=k) for name, own in values.items() for k in range(tasks)])
    marked = comparison.by_task.to_numpy()[comparison.bold["by_task"].to_numpy()]
    assert marked.tolist() == ["60.0"] + ["70.0"] * (tasks - 1)
    assert not any("textbf{90" in comparison.table(name, "tex") for name in ("by_dataset", "overall"))


def test_filters_and_display_names():
    names = {"better": "Ours (λ=1)", "target_oracle": "Train on target", "moons": "Moons", "accuracy/target": "score"}
    only, exclude = {"dataset.angle": [0, "20"], "method.better": 1}, {"method": "mixed", "seed": 1}
    comparison = compare(results(), baseline="better", only=only, exclude=exclude, names=names)
    assert comparison.by_dataset.set_index("setting")["Moons"].to_dict() == {
        "source_only": "50.0",
        "Ours (λ=1)": "51.5",
        "Train on target (oracle)": "80.0",
    }
    assert "Ours (λ=1) has the highest mean score" in comparison.conclusion
    mistakes = {
        "Did you mean 'better'": {"names": {"beter": "x"}},
        "both be shown": {"names": {"better": "mixed"}},
        "Did you mean 'dataset.angle'": {"only": {"dataset.angel": 20}},
        "Valid: 0, 1": {"exclude": {"seed": 5}},
        "No run is left": {"exclude": {"seed": [0, 1]}},
    }
    for cause, options in mistakes.items():
        with pytest.raises(DaframeError, match=cause):
            compare(results(), **options)


def test_runs_csv_has_each_setting_and_metric_and_no_formula(tmp_path):
    runs = [*pair(0.1, source="=1+1", drop=["a", "b"], size=3), run("@new", 0.5, source="-x")]
    runs[2].metrics = {"brier/target": 0.25}
    write_comparison(compare(runs), tmp_path)
    table = pd.read_csv(tmp_path / "runs.csv", dtype=str, keep_default_na=False).set_index("method")
    columns = ["dataset.source", "dataset.drop", "dataset.size", "accuracy/target", "brier/target"]
    assert table.loc["new", columns].tolist() == ["'=1+1", "[a,b]", "3", "0.7", ""]
    assert table.loc["'@new", columns].tolist() == ["'-x", "", "", "", "0.25"]


def test_other_metrics_and_baselines():
    overall = compare(results(), "seconds/fit", "better").overall.set_index("setting")
    assert overall.loc["source_only", "mean rank"] == "1.43"
    assert overall.loc["source_only", "higher/tied/lower"] == "0/0/7"
    with pytest.raises(DaframeError, match="accuracy/target"):
        compare(results(), "acuracy/target")
    with pytest.raises(DaframeError, match="source_only"):
        compare(results(), baseline="source")


def test_every_format_is_written_and_marks_oracles(tmp_path):
    write_comparison(compare(results(), names={"better": "<b>"}), tmp_path, "<b>")
    for name in ("by_task.md", "by_task.csv", "overall.tex", "overall.html", "report.html", "runs.csv"):
        assert "(oracle)" in (tmp_path / name).read_text()
    page = (tmp_path / "report.html").read_text()
    assert "<b>" not in page and "<strong>55.0</strong>" in page
    assert (tmp_path / "critical_difference.svg").exists()
    assert (tmp_path / "comparison.pdf").read_bytes().startswith(b"%PDF")
    assert list(pd.read_csv(tmp_path / "by_task.csv"))[1:] == [f"angle={20 * task}" for task in range(7)]


def test_runs_are_named_by_what_tells_them_apart():
    settings = [
        {"method.name": "sf", "method.lam": 0.1, "validator.name": "source_cv"},
        {"method.name": "sf", "method.lam": 1.0, "validator.name": "source_cv"},
        {"method.name": "sf_pairs", "method.lam": None, "validator.name": "reverse"},
    ]
    assert list(map(label, differences(settings))) == ["sf lam=0.1", "sf lam=1", "sf_pairs"]
    files = [{"dataset.source": "/d/old.csv", "dataset.target": f"/d/{site}/new.csv"} for site in "ab"]
    assert list(map(label, differences(files))) == ["old.csv→a/new.csv", "old.csv→b/new.csv"]


def test_a_sweep_ends_with_means_over_seeds_and_a_plot_over_the_swept_number(tmp_path):
    lines = write_sweep(results(), tmp_path).splitlines()
    assert ["better", "angle=40", "2", "54.0", "±", "1.4"] in [line.split() for line in lines]
    assert (tmp_path / "sweep.svg").exists()
    axes = sweep_figure(results(), "accuracy/target").axes[0]
    drawn = {bars.get_label(): bars.lines[0].get_xydata() for bars in axes.containers}
    np.testing.assert_allclose(
        drawn["mixed"].astype(float), np.column_stack([range(0, 140, 20), 51 + 100 * GAINS["mixed"]])
    )
    assert "target_oracle (oracle)" in drawn


def test_sweeps_over_names_or_seeds_alone_are_plotted_too():
    by_name = sweep_figure(results(tasks=1), "accuracy/target").axes[0]
    assert [tick.get_text() for tick in by_name.get_yticklabels()][:2] == ["source_only", "better"]
    assert sweep_figure(results(tasks=1)[:2], "accuracy/target").axes[0].get_xlabel() == "seed"
