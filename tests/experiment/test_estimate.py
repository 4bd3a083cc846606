import pytest

import daframe


def run(folder, *overrides):
    return daframe.run([f"output_dir={folder}", "n_jobs=1", *overrides])


@pytest.mark.parametrize("method", ["adaptive", "source_only"])
def test_every_method_gets_an_estimate(tmp_path, method):
    metrics = run(tmp_path, f"method={method}", "dataset.angle=10").metrics
    assert metrics["accuracy/target_estimate_low"] <= metrics["accuracy/target"]
    assert metrics["accuracy/target"] <= metrics["accuracy/target_estimate_high"] + 0.01
    assert metrics["accuracy/source_cv"] > 0.98
    assert metrics["accuracy/constant_estimate"] == pytest.approx(0.5, abs=0.08)
    assert metrics["auc/target_estimate_low"] < metrics["auc/target"]


def test_the_estimate_is_of_the_predictions_that_are_delivered(tmp_path):
    metrics = run(tmp_path, "decision.threshold=1").metrics
    assert metrics["accuracy/target"] == 0.5
    assert metrics["accuracy/target_estimate"] == pytest.approx(0.5, abs=0.05)


def test_disease_is_seen_to_be_commoner_in_the_veterans_hospital(tmp_path, real_data):
    result = run(tmp_path, "dataset=heart_disease", "dataset.source=cleveland", "dataset.target=va")
    ill = result.tables["class_shares"].iloc[1]
    assert ill["source"] == pytest.approx(139 / 303)
    assert ill["target_estimate"] == pytest.approx(149 / 200, abs=0.1)


@pytest.mark.slow
def test_the_benchmark_preset_scores_adapted_and_held_out_rows(tmp_path, real_data):
    overrides = ["experiment=benchmark", "dataset=wine_quality", "method=adaptive,target_oracle", "n_jobs=1"]
    results = daframe.sweep([f"output_dir={tmp_path}", *overrides])
    assert len(results) == 4
    for rows in "target", "test":
        table = next(tmp_path.rglob(f"benchmark_{rows}.csv")).read_text()
        mean = sum(result.metrics[f"accuracy/{rows}"] for result in results if result.oracle) / 2
        assert f"target_oracle (oracle),{100 * mean:.1f},{100 * mean:.1f}" in table
