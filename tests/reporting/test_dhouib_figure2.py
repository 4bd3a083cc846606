import numpy as np
import pandas as pd
import pytest
from scipy import stats

from daframe.experiment import runner, theory
from daframe.reporting.studies.dhouib_figure2 import DhouibFigure2

write = DhouibFigure2().write


@pytest.fixture
def run(monkeypatch):
    monkeypatch.setattr(runner, "DIAGNOSTICS", (theory.evaluate,))

    def run(method, angle, margin=0.2, seed=1):
        dataset = {"name": "gaussians", "angle": angle, "sigma": 0.5, "n": 50, "n_test": 1500}
        config = {"seed": seed, "dataset": dataset, "method": {"name": method, "margin": margin}}
        return runner.run(config, runner.load(config))

    return run


def test_figures_and_tables_for_a_whole_and_a_partial_setting(run, tmp_path):
    results = [run(method, angle) for method in ("bilinear", "bound_l1", "bound_chi2") for angle in (0, 30)]
    seeds = [run("bound_l1", 30, 0.05, seed) for seed in range(3)]
    text = write(results + seeds, tmp_path)
    assert "σ = 0.5, γ = 0.2" in text and "1 of 1" in text
    assert len(list(tmp_path.glob("figure*.png"))) == 4

    values = pd.read_csv(tmp_path / "figure2_values.csv")
    draws = results[0].tables["goodness_draws"]["goodness"]
    assert len(draws) == 30
    for row, sample in (0, draws), (6, [result.metrics["goodness/test"] for result in seeds]):
        low, high = stats.ttest_1samp(sample, 0).confidence_interval()
        assert values.loc[row, ["loss", "half_width"]].tolist() == pytest.approx([np.mean(sample), (high - low) / 2])


def test_without_suitable_runs_it_says_what_it_needs(run, tmp_path):
    assert "needs runs of" in write([run("sf", 30)], tmp_path)
