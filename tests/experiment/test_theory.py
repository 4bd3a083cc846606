from dataclasses import replace

import numpy as np
import pytest

from daframe.datasets import Domains
from daframe.datasets.gaussians import Gaussians
from daframe.datasets.moons import Moons
from daframe.errors import SolverError
from daframe.experiment import runner, theory
from daframe.experiment.result import Result
from daframe.experiment.theory_bounds import DIVERGENCE_NAMES, largest_decision
from daframe.registry import make
from daframe.similarities import Gaussian

PREFIXES = ("goodness/", "margin/", "divergence/", "bound/", "equation5/")
ESTIMATES = ["divergence/l1_estimate", "divergence/chi2_estimate", "bound/l1_estimate", "bound/chi2_estimate"]


@pytest.fixture(autouse=True)
def only_theory(monkeypatch):
    monkeypatch.setattr(runner, "DIAGNOSTICS", (theory.evaluate,))


def run(data, method="sf", similarity=None, divergence=None, **settings):
    config = {"seed": 0, "dataset": {"name": "any"}, "method": {"name": method, **settings}}
    return runner.run(config | {"similarity": similarity, "divergence": divergence}, data)


def blobs(n_classes=3, n=120, apart=0.5):
    rng, y = np.random.default_rng(0), np.arange(n) % n_classes
    X, X_target = (3 * np.eye(n_classes)[y] + rng.normal(size=(n, n_classes)) + shift for shift in (0, apart))
    return Domains(X, y, X_target, y)


@pytest.mark.parametrize("angle", [0, 10, 45, 90, 180])
@pytest.mark.parametrize(("dataset", "method"), [(Gaussians, "bilinear"), (Gaussians, "bound_chi2"), (Moons, "sf")])
def test_proven_bounds_lie_above_the_target_loss(dataset, method, angle):
    data = dataset(angle, n=100, n_test=40_000).load(0)
    result = run(data, method)
    losses = np.maximum(
        1 - np.where(data.y_test > 0, 1, -1) * result.predictor.method.decision_function(data.X_test), 0
    )
    true = result.metrics["goodness/target_exact"]
    assert true == pytest.approx(losses.mean(), abs=4 * losses.std() / 200)
    assert min(result.metrics["bound/l1"], result.metrics["bound/chi2"]) >= true
    assert ("vacuous" in result.texts["bound/l1"]) == (result.metrics["bound/l1"] >= 1)


@pytest.mark.parametrize("similarity", ["gaussian", "gaussian_st", "linear", "bilinear", "polynomial"])
def test_the_limit_on_decisions_holds_everywhere_and_is_at_most_one_over_gamma(similarity):
    data = Moons(n=80).load(0)
    model = make("method", {"name": "sf", "similarity": similarity, "lam": 0.1}).fit(data.X, data.y).model_
    points = np.random.default_rng(0).normal(size=(20_000, 2)) * np.resize([1, 100], 20_000)[:, None]
    assert np.abs(model.decision(points)).max() - 1e-9 <= largest_decision(model) <= np.abs(model.coef).sum() + 1e-9


def test_metrics_follow_their_definitions_one_class_against_the_rest():
    data = blobs()
    result = run(data)
    method, metrics = result.predictor.method, result.metrics
    sides, target = 2 * np.eye(3)[data.y] - 1, method.decision_function(data.X_target)
    source = np.maximum(1 - sides * method.decision_function(data.X), 0)
    rows, scores = method.held_out_
    held_out = np.maximum(1 - sides[rows] * scores, 0)
    assert metrics["goodness/source"] == pytest.approx(source.mean())
    assert metrics["goodness/target"] == pytest.approx(np.maximum(1 - sides * target, 0).mean())
    assert metrics["margin/worst"] == pytest.approx(source.max())
    assert metrics["goodness/gamma"] == pytest.approx(1 / np.abs(method.coef_).sum(axis=1).max())
    assert metrics["goodness/tau"] == pytest.approx(np.mean(method.coef_ != 0))
    worst = np.vstack([source, held_out, 1 + np.abs(target)]).max(axis=0).mean()
    assert metrics["bound/l1_estimate"] == pytest.approx(held_out.mean() + metrics["divergence/l1_estimate"] * worst)
    terms = result.tables["bound_terms"].query("bound == 'bound/chi2_estimate'").set_index("term")["value"]
    assert terms["source"] + terms["shift"] == pytest.approx(metrics["bound/chi2_estimate"])
    assert "bound/l1" not in metrics and "densities" in result.absent["bound/l1"]
    assert all(result.texts[name] for name in metrics if name.startswith(PREFIXES))
    assert Result.from_json(result.to_json()).metrics == metrics


def test_target_labels_change_no_estimate():
    data = blobs()
    labelled, unlabelled = run(data), run(replace(data, y_target=None))
    assert [labelled.metrics[name] for name in ESTIMATES] == [unlabelled.metrics[name] for name in ESTIMATES]
    for name in "goodness/target", "equation5/nu", "divergence/l1_gamma_estimate", "goodness/area_target_01":
        assert name in labelled.metrics and "labels" in unlabelled.absent[name]
    assert list(unlabelled.tables["curve/goodness"]) == ["gamma", "source_01", "source_hinge"]


def test_the_goodness_curve_is_that_of_the_source_rows_as_landmarks():
    data = Gaussians(40, n=60).load(0)
    curve = run(data, similarity={"name": "gaussian", "width": 1.5}).tables["curve/goodness"].set_index("gamma")
    target = data.y_target * (Gaussian(1.5)(data.X_target, data.X) @ data.y) / 60
    source = data.y * ((Gaussian(1.5)(data.X, data.X) - np.eye(60)) @ data.y) / 59
    assert curve.loc[0.2, "target_01"] == pytest.approx(np.mean(target < 0.2))
    assert curve.loc[0.2, "source_hinge"] == pytest.approx(np.maximum(1 - source / 0.2, 0).mean())


def test_precomputed_similarities_use_the_fitted_weights_and_say_so():
    data = Gaussians(n=60).load(0)
    K, K_target = (Gaussian(1.0)(X, data.X) for X in (data.X, data.X_target))
    result = run(Domains(K, data.y, K_target, data.y_target), similarity={"name": "precomputed"}, lam=0.5)
    assert "fitted α" in result.texts["curve/goodness"] and "fitted" in result.absent["margin/worst_estimate"]


def test_nu_is_small_if_one_classifier_suits_both_domains_and_large_if_none_does():
    assert run(Moons(30).load(0)).metrics["equation5/nu"] < 0.05
    assert run(Gaussians(180, n=200).load(0)).metrics["equation5/nu"] > 0.8


def test_failed_assumptions_are_said():
    assert "overlap too little" in run(blobs(apart=9)).texts["bound/chi2_estimate"]
    assert "overlap too little" not in run(blobs(apart=0)).texts["bound/chi2_estimate"]
    assert "an assumption fails" in run(Gaussians(180, n=100).load(0)).texts["bound/l1_estimate"]
    assert "optimistic" in run(blobs(), "bound_l1").texts["bound/l1_estimate"]


def test_a_classifier_without_landmarks_has_a_loss_of_one():
    result = run(Gaussians(n=40).load(0), lam=1e6)
    assert result.metrics["goodness/source"] == 1 and result.metrics["bound/l1"] > 1
    assert "goodness/gamma" in result.absent


def test_a_divergence_has_its_logarithm_whether_or_not_it_overflows():
    near, far = (run(Gaussians(angle, sigma=0.05, n=40).load(0), "bilinear") for angle in (2, 180))
    assert near.metrics["divergence/log_chi2"] == pytest.approx(np.log(near.metrics["divergence/chi2"]))
    assert far.metrics["divergence/log_chi2"] == pytest.approx(8 / 0.05**2, rel=1e-4)
    assert "too large" in far.absent["divergence/chi2"] and "vacuous" in far.absent["bound/chi2"]


def test_every_divergence_has_a_value_or_a_reason_under_the_same_name_on_any_data():
    data = blobs(2)
    cases = Gaussians(2, n=40).load(0), Gaussians(180, sigma=0.05, n=40).load(0), data, replace(data, y_target=None)
    for result in (run(case, "bilinear") for case in cases):
        names = {name for name in (*result.metrics, *result.absent) if name.startswith("divergence/")}
        assert names == {f"divergence/{name}" for name in ("h", *DIVERGENCE_NAMES)}


def test_tiny_targets_missing_labels_and_unseen_classes():
    data = blobs(2)
    result = run(replace(data, X_target=data.X_target[:3], y_target=np.array([0, None, 7], dtype=object)))
    assert "rows" in result.absent["divergence/h"] and "few" in result.absent["bound/l1_estimate"]
    scores = result.predictor.method.decision_function(data.X_target[[0, 2]])
    assert result.metrics["goodness/target"] == pytest.approx((max(1 + scores[0], 0) + 1 + abs(scores[1])) / 2)


def test_other_methods_get_the_divergences_only():
    result = run(blobs(), "source_only", divergence={"name": "mmd"})
    logged = {name for name in result.metrics if name.startswith(PREFIXES)}
    assert logged == {"divergence/h", "divergence/mmd", "divergence/log_chi2_estimate", *ESTIMATES[:2]}
    assert "bound/l1_estimate" in result.absent


def test_a_diagnostic_that_cannot_be_solved_is_absent_and_the_run_survives(monkeypatch):
    def fail(self, problem, start=None):
        raise SolverError("No certificate.")

    monkeypatch.setattr(type(make("solver", "auto")), "solve", fail)
    result = run(blobs(), "bilinear")
    assert result.absent["divergence/h"] == result.absent["equation5/nu"] == "No certificate."
    assert "bound/l1_estimate" in result.metrics
