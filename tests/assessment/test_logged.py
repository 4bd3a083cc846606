import numpy as np
import pandas as pd
import pytest

from daframe import DaframeError
from daframe.assessment import logged
from daframe.experiment import assessed


@pytest.fixture
def load(tmp_path):
    def write_and_load(reference, new=None, decision=None, writing=None, **settings):
        files = {"source": tmp_path / "reference.csv", "target": tmp_path / "new.csv"}
        for path, table in zip(files.values(), (reference, reference if new is None else new), strict=True):
            table.to_csv(path, index=False, **(writing or {}))
        dataset = {"label": "y", "probability": ["p"]} | {key: str(path) for key, path in files.items()} | settings
        config = {"seed": 0, "dataset": dataset, "decision": decision or {}, "method": {"name": assessed.METHOD}}
        return config, *logged.load(config)

    return write_and_load


@pytest.fixture(scope="module")
def log(loans):
    rows, y, risk = loans(300, 0)
    return rows.assign(y=y, p=risk)


@pytest.fixture(scope="module")
def three():
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet([1, 1, 1], 90)
    table = pd.DataFrame(probabilities, columns=["p_cat", "p_dog", "p_hot dog"])
    return table.assign(y=[rng.choice(["cat", "dog", "hot dog"], p=row) for row in probabilities]), probabilities


@pytest.mark.parametrize("of_bad", [True, False])
def test_one_column_is_of_the_class_that_it_rises_with(load, log, of_bad):
    config, data, model = load(log if of_bad else log.assign(p=1 - log["p"]))
    assert model.target.probabilities[:, 0] == pytest.approx(log["p"])
    assert config["decision"]["positive"] == ("bad" if of_bad else "good")
    assert list(data.X) == ["debt", "age", "use"]


def test_a_file_with_decimal_commas_and_no_labels_in_the_new_rows(load, log):
    _, data, model = load(log, log.drop(columns=["y", "age"]), writing={"sep": ";", "decimal": ","})
    assert model.target.probabilities[:, 0] == pytest.approx(log["p"])
    assert data.y_target is None and list(data.X) == ["debt", "use"]


def test_the_predictions_are_the_logged_ones_or_follow_the_threshold(load, log):
    called = np.where(log["p"] > 0.2, "bad", "good")
    for model in load(log.assign(call=called), prediction="call")[2], load(log, decision={"threshold": 0.2})[2]:
        assert list(model.classes[model.target.predicted]) == list(called)


@pytest.mark.parametrize("columns", [["p_hot dog,p_cat,p_dog"], ["p_*"], ["p_dog", "p_hot dog", "p_cat"]])
def test_several_columns_are_matched_to_the_classes_by_name(load, three, columns):
    table, probabilities = three
    assert load(table.iloc[:, ::-1], probability=columns)[2].target.probabilities == pytest.approx(probabilities)


def test_rows_without_a_probability_or_a_label_are_left_out(load, log):
    gaps = log[["y", "p"]].assign(id=[f"L{k}" for k in range(300)], p=log["p"].mask(log.index < 5))
    result = assessed.run(*load(gaps.assign(y=gaps["y"].mask(log.index >= 290)), gaps))
    for domain, rows in ("reference", log[5:290]), ("target", log[5:]):
        assert result.metrics[f"accuracy/{domain}"] == np.mean((rows["p"] > 0.5) == (rows["y"] == "bad"))
    assert list(result.tables["shift"]["column"]) == ["probability_bad"]


def test_bad_files_are_named(load, log, three):
    table = three[0]
    for reference, settings, words in [
        (log.assign(p=100 * log["p"]), {}, "a probability is from 0 to 1"),
        (log.assign(p="high"), {}, "'high' in data row 1, which is not a number"),
        (log, {"probability": ["q"]}, "probability column of reference.csv"),
        (log, {"probability": ["y"]}, "different columns"),
        (log, {"new": log.drop(columns="p")}, "new.csv lacks the model's output"),
        (log.assign(y="bad"), {}, "two classes or more"),
        (log.assign(call="fine"), {"prediction": "call"}, "the predictions have 'fine'"),
        (table, {"probability": ["p_cat"]}, "a column for each"),
        (table, {"probability": ["p_cat,p_dog"]}, "the label has 3 classes"),
        (table.assign(p_cat=0.9), {"probability": ["p_*"]}, "not to 1"),
    ]:
        with pytest.raises(DaframeError, match=words):
            load(reference, **settings)
