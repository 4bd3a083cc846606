from itertools import product

import numpy as np
import pandas as pd
import pytest

from daframe import DaframeError
from daframe.experiment.result import Result
from daframe.reporting import write_sweep
from daframe.reporting.comparison import compare, holm
from daframe.reporting.comparison_files import as_text, write_comparison
from daframe.reporting.runs import differences, label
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


def test_holm_on_a_worked_example():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])).tolist() == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_tests_pair_tasks_and_leave_oracles_out():
    overall = compare(results()).overall.set_index("setting")
    assert float(overall.loc["better", "p (Holm)"]) == pytest.approx(2 * signed_rank_p(GAINS["better"]), rel=0.02)
    assert float(overall.loc["mixed", "p (Holm)"]) == pytest.approx(signed_rank_p(GAINS["mixed"]), rel=0.02)
    assert overall.loc["mixed", "higher/tied/lower"] == "4/0/3"
    assert overall.loc["better", "difference"] == "+4.0"
    assert overall["mean rank"][:3].to_dict() == {"source_only": "2.57", "better": "1.14", "mixed": "2.29"}
    assert overall.loc["target_oracle (oracle)", ["mean rank", "p (Holm)"]].isna().all()


def test_few_tasks_are_paired_by_seed_and_a_repeated_run_counts_once():
    comparison = compare(results(tasks=1, seeds=8) * 2)
    assert comparison.overall.set_index("setting").loc["better", "higher/tied/lower"] == "8/0/0"
    assert "only of these tasks" in as_text(comparison, "md")


def test_missing_runs_are_said_and_kept_out_of_ranks_and_pairs():
    comparison = compare(
        [r for r in results() if (r.config["method"]["name"], r.config["dataset"]["angle"]) != ("mixed", 120)]
    )
    overall = comparison.overall.set_index("setting")
    assert overall.loc["mixed", "higher/tied/lower"] == "3/0/3"
    assert overall.loc["better", "mean rank"] == "1.00"
    assert "not comparable" in " ".join(comparison.notes)


def test_other_metrics_and_baselines():
    overall = compare(results(), "seconds/fit", "better").overall.set_index("setting")
    assert overall.loc["source_only", "mean rank"] == "1.43"
    assert overall.loc["source_only", "higher/tied/lower"] == "0/0/7"
    with pytest.raises(DaframeError, match="accuracy/target"):
        compare(results(), "acuracy/target")
    with pytest.raises(DaframeError, match="source_only"):
        compare(results(), baseline="source")


def test_every_format_is_written_and_marks_oracles(tmp_path):
    write_comparison(compare(results()), tmp_path, "<b>")
    for name in ("by_task.md", "by_task.csv", "overall.tex", "overall.html", "report.html", "runs.csv"):
        assert "(oracle)" in (tmp_path / name).read_text()
    assert "<b>" not in (tmp_path / "report.html").read_text()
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
