from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.metrics.pairwise import rbf_kernel

from daframe import DaframeError, registry
from daframe.datasets import Domains
from daframe.datasets.moons import Moons
from daframe.experiment import parts, runner
from daframe.experiment.result import Result

MOONS = replace(Moons(angle=40, n=40, n_test=30).load(100), densities=None)
# Shifted, so that the similarities for histograms apply too.
DATA = replace(
    MOONS,
    **{name: getattr(MOONS, name) + 2 for name in ("X", "X_target", "X_test")},
    pairs=tuple(rows + 2 for rows in MOONS.pairs),
)
SQUARE = Domains(rbf_kernel(DATA.X), DATA.y, rbf_kernel(DATA.X_target, DATA.X))


def built_ins(kind, oracles=True):
    found = (plugin for plugin in registry.plugins(kind) if plugin.built_in and (oracles or not plugin.oracle))
    return [plugin.name for plugin in found if plugin.name != "skada" or find_spec("skada")]


def config_of(diagnostics=False, **names):
    chosen = {kind: {"name": name} for kind, name in {"dataset": "moons", "divergence": "h", **names}.items()}
    return {"seed": 3, "diagnostics": diagnostics, **chosen}


def takes(method, kind):
    return registry.get("method", method).takes(kind)


LABEL_FREE = [{"method": method} for method in built_ins("method", oracles=False)] + [
    {"method": method, "validator": validator}
    for method in built_ins("method", oracles=False)
    for validator in built_ins("validator", oracles=False)
    # The similarity classifiers have their own way to a validator's fits, and the other methods share one.
    if method in ("sf", "source_only") or validator == "reverse"
]


@pytest.mark.parametrize("names", LABEL_FREE, ids=lambda names: "-".join(names.values()))
def test_the_targets_labels_change_no_prediction_setting_or_verdict(names):
    shuffle = np.random.default_rng(0).permutation
    config = config_of(diagnostics="validator" not in names, **names)
    first = runner.run(config, DATA)
    second = runner.run(config, replace(DATA, y_target=shuffle(DATA.y_target), y_test=shuffle(DATA.y_test)))
    assert not first.oracle
    assert first.metrics["auc/target"] != second.metrics["auc/target"] or first.metrics["auc/target"] == 0.5
    pd.testing.assert_frame_equal(first.predictions, second.predictions, check_exact=True)
    pd.testing.assert_frame_equal(*(each.tables.get("validation", pd.DataFrame()) for each in (first, second)))
    assert first.texts.get("verdict") == second.texts.get("verdict")
    estimates = [name for name in first.metrics if name.startswith(("accuracy/target_estimate", "bound/"))]
    assert [first.metrics[name] for name in estimates] == [second.metrics[name] for name in estimates]


@pytest.mark.parametrize("names", [{"method": "sf", "validator": "oracle"}, {"method": "target_oracle"}])
def test_oracles_are_marked_and_do_follow_the_labels(names):
    first = runner.run(config_of(**names), DATA)
    second = runner.run(config_of(**names), replace(DATA, y_target=1 - DATA.y_target))
    assert first.oracle
    assert not first.predictions.equals(second.predictions)
    with pytest.raises(DaframeError, match="oracle needs the target's labels, which dataset=moons"):
        runner.run(config_of(**names), replace(DATA, y_target=None))


@pytest.mark.parametrize("kind", ["similarity", "matcher", "validator", "solver"])
@pytest.mark.parametrize("method", built_ins("method"))
def test_each_pairing_works_or_is_refused_before_any_work_naming_both(method, kind):
    for name in built_ins(kind):
        config = config_of(method=method, **{kind: name})
        if takes(method, "validator") and kind != "validator":
            config["validator"] = {"name": "none"}
        try:
            parts.check(config)
        except DaframeError as error:
            assert f"method={method}" in str(error)
            assert f"{kind}={name}" in str(error)
        else:
            assert len(runner.run(config, SQUARE if name == "precomputed" else DATA).predictions) == 40


def test_scores_equal_scikit_learns_and_skip_rows_without_a_label():
    labels = np.where(np.arange(40) < 5, np.nan, DATA.y_target)
    result = runner.run(config_of(method="sf"), replace(DATA, y_target=labels))
    truth, predicted = DATA.y_target[5:], result.predictions["prediction"][5:]
    expected = {
        "accuracy/target": metrics.accuracy_score(truth, predicted),
        "balanced_accuracy/target": metrics.balanced_accuracy_score(truth, predicted),
        "f1/target": metrics.f1_score(truth, predicted),
        "auc/target": metrics.roc_auc_score(truth, result.predictor.method.decision_function(DATA.X_target[5:])),
        "accuracy/test": metrics.accuracy_score(DATA.y_test, result.predictor.method.predict(DATA.X_test)),
    }
    assert {name: result.metrics[name] for name in expected} == pytest.approx(expected)


def test_a_class_that_the_source_lacks_counts_as_wrong():
    result = runner.run(config_of(method="sf"), replace(DATA, y_target=np.full(40, 7)))
    assert result.metrics["accuracy/target"] == 0
    assert "auc/target" in result.absent


def test_a_result_survives_json():
    result = runner.run(config_of(method="sf", diagnostics=True), replace(DATA, y_target=None))
    loaded = Result.from_json(result.to_json())
    assert (loaded.metrics, loaded.texts) == (result.metrics, result.texts)
    assert "no labels" in loaded.absent["accuracy/target"]
    pd.testing.assert_frame_equal(loaded.tables["validation"], result.tables["validation"])
