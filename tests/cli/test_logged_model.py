"""A run's model under MLflow's own tools, and back in `daframe predict`."""

import json
import os
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from packaging.requirements import Requirement

import daframe
from daframe import tracking
from daframe.cli.main import main

FORMS = ("dataframe_split", "dataframe_records", "instances", "inputs", "inputs by row", "csv")


def customers(n, seed):
    """Every kind of column, with gaps, dates that put the day first, and ids that start with zeros."""
    rng = np.random.default_rng(seed)
    leaves = rng.random(n) < 0.5
    words = np.array(["kettle", "order", "parcel", "invoice", "refund", "colour", "manual", "cable"])
    table = pd.DataFrame(
        {
            "customer_id": [f"{seed}{row:04}".zfill(7) for row in range(n)],
            "visits": rng.poisson(3 + 4 * leaves),
            "children": pd.array(rng.poisson(1 + leaves), "Int64"),
            "spend": rng.normal(50 + 10 * leaves, 10).round(2),
            "plan": np.where(rng.random(n) < 0.3 + 0.4 * leaves, "secretbasic", "secretgold"),
            "member": rng.random(n) < 0.6 - 0.2 * leaves,
            "joined": pd.to_datetime(rng.integers(0, 300, n) + 60 * leaves, unit="D", origin="2020").strftime(
                "%d/%m/%Y"
            ),
            "note": [f"my {' and '.join(rng.choice(words, 5))}, {'awful' if gone else 'lovely'}" for gone in leaves],
            "outcome": np.where(leaves, "leaves", "stays"),
        }
    )
    for name in "children", "spend", "plan", "joined", "note":
        table[name] = table[name].mask(rng.random(n) < 0.1)
    return table


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A run on the customers, new rows, and what `daframe predict` answers for them."""
    folder, rows = tmp_path_factory.mktemp("customers"), customers(30, 2).drop(columns="outcome")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        patch.setattr("daframe.reporting.write_report", lambda result, folder: None)
        patch.chdir(folder)
        for name, table in {"old": customers(200, 0), "target": customers(100, 1), "new": rows}.items():
            table.to_csv(f"{name}.csv", index=False)
        result = daframe.run("dataset=files dataset.source=old.csv dataset.target=target.csv dataset.label=outcome")
        assert main(["predict", "latest", "new.csv", "--out", "expected.csv"]) == 0
        store = tracking.open_store("outputs")
    kinds = result.predictor.preprocessor.intake_.kinds
    assert set(kinds.values()) == {"id", "number", "category", "date", "text"}
    (logged,) = store.client.search_logged_models([store.experiment("daframe")])
    store.disconnect()
    expected = pd.read_csv(folder / "expected.csv", dtype={"customer_id": str})
    return SimpleNamespace(folder=folder, result=result, rows=rows, expected=expected, logged=logged, uri=store.uri)


@pytest.fixture(scope="module")
def model(project):
    import mlflow.pyfunc

    return mlflow.pyfunc.load_model(project.logged.artifact_location)


def request(rows, form):
    """The body and its content type."""
    if form == "csv":
        return rows.to_csv(index=False), "text/csv"
    records = json.loads(rows.to_json(orient="records"))
    content = {
        "dataframe_split": json.loads(rows.to_json(orient="split", index=False)),
        "inputs": {name: [record[name] for record in records] for name in rows},
    }
    return json.dumps({form.split()[0]: content.get(form, records)}), "application/json"


def invoke(model, body, content_type="application/json"):
    from mlflow.pyfunc.scoring_server import invocations

    return invocations(body, content_type, model, model.metadata.get_input_schema()).response


def assert_same(answer, expected):
    found = pd.DataFrame(json.loads(answer)["predictions"])
    pd.testing.assert_frame_equal(found, expected.reset_index(drop=True), check_dtype=False, atol=1e-6)


def test_it_is_a_logged_model_with_a_signature_and_an_example_that_holds_no_real_row(project, model):
    logged, result = project.logged, project.result
    assert (logged.name, logged.status, logged.source_run_id) == ("adaptive", "READY", result.run_id)
    assert model.model_id == logged.model_id and logged.params["method"] == "adaptive"
    assert ("accuracy/target", result.metrics["accuracy/target"]) in [(each.key, each.value) for each in logged.metrics]
    assert model.metadata.get_input_schema().required_input_names() == list(project.rows)[1:]
    assert model.metadata.get_output_schema().input_names() == list(project.expected)[1:]
    assert list(model.predict(model.input_example)) == list(project.expected)
    example = Path(result.folder, "model/serving_input_example.json").read_text()
    assert len(json.loads(invoke(model, example))["predictions"]) == 1
    real = pd.concat(pd.read_csv(project.folder / name, dtype=str) for name in ("old.csv", "target.csv"))
    for name in "customer_id", "spend", "plan", "joined", "note":
        assert str(model.input_example[name][0]) not in set(real[name])


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_request_gives_what_predict_gives_and_names_a_missing_column(project, model, form):
    from mlflow.exceptions import MlflowException

    rows, expected = project.rows, project.expected
    assert_same(invoke(model, *request(rows, form)), expected)
    assert_same(invoke(model, *request(rows.iloc[:, :0:-1].assign(extra=1), form)), expected.iloc[:, 1:])
    # Alone, a row's gap is a whole column without a type, and its date may be read in two ways.
    unclear = rows["joined"].str.match(r"(0\d|1[012])/").fillna(False).idxmax()
    for row in {*rows.isna().idxmax(), unclear}:
        assert_same(invoke(model, *request(rows.loc[[row]], form)), expected.loc[[row]])
    with pytest.raises(MlflowException, match=r"missing inputs \['spend'\]"):
        invoke(model, *request(rows.drop(columns="spend"), form))
    with pytest.raises(MlflowException, match="column 'visits' has 'many'"):
        invoke(model, *request(rows.assign(visits="many"), form))


def test_a_frame_may_have_any_of_pandas_types(project, model):
    rows = project.rows.astype({"plan": "category", "visits": "int16", "spend": "float64"})
    rows = rows.assign(joined=pd.to_datetime(rows["joined"], dayfirst=True))
    pd.testing.assert_frame_equal(model.predict(rows), project.expected, check_dtype=False, atol=1e-6)


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize("kind", ["text", "matrix"])
def test_a_model_of_texts_alone_or_of_a_matrix_takes_each_form_too(lab, kind):
    import mlflow.pyfunc

    if kind == "text":
        table = customers(60, 0)[["note", "outcome"]].dropna()
        table.to_csv("old.csv", index=False)
        data, rows = (
            "dataset=files dataset.source=old.csv dataset.target=old.csv dataset.label=outcome",
            table[["note"]],
        )
    else:
        data, rows = "dataset.n=40", pd.DataFrame([[0, 1], [2, -1]], columns=["0", "1"])
    result = daframe.run(f"{data} method=source_only diagnostics=false")
    model = mlflow.pyfunc.load_model(Path(result.folder, "model"))
    requests = [request(rows, form) for form in (FORMS if kind == "text" else ("dataframe_split", "csv"))]
    bare = rows["note"].tolist() if kind == "text" else rows.to_numpy().tolist()
    for each in *requests, *([json.dumps({key: bare})] for key in ("inputs", "instances")):
        assert_same(invoke(model, *each), result.predictor.predict(rows))
    assert len(model.predict(model.input_example)) == 1


@pytest.mark.usefixtures("no_figures")
def test_a_model_of_a_file_without_a_header_takes_columns_by_their_places(lab):
    import mlflow.pyfunc

    rows = np.random.default_rng(0).normal(size=(40, 2))
    pd.DataFrame(rows).assign(y=np.arange(40) % 2).to_csv("old.csv", header=False, index=False)
    result = daframe.run(
        [*lab.quick[:2], "dataset=files", "dataset.source=old.csv", "dataset.target=old.csv", "dataset.label=-1"]
    )
    model = mlflow.pyfunc.load_model(Path(result.folder, "model"))
    assert_same(invoke(model, json.dumps({"inputs": rows.tolist()})), result.predictions)
    with pytest.raises(daframe.DaframeError, match="columns differ"):
        model.predict(np.ones((1, 5)))


def test_a_gap_in_the_answer_is_null(project, model):
    rows = project.rows[:2].assign(customer_id=["0000001", None])
    answer = json.loads(invoke(model, *request(rows, "csv")))["predictions"]
    assert [row["customer_id"] for row in answer] == ["0000001", None]


@pytest.mark.parametrize(
    ("origin", "url"),
    [
        (None, None),
        ({"url": "file:///wheels/daframe.whl", "archive_info": {}}, "file:///wheels/daframe.whl"),
        ({"url": "https://host/d.git", "vcs_info": {"vcs": "git", "commit_id": "ab"}}, "git+https://host/d.git@ab"),
    ],
)
def test_the_requirements_never_ask_an_index_for_daframe(project, tmp_path, monkeypatch, origin, url):
    from daframe.tracking import model_folder

    read = metadata.PathDistribution.read_text
    monkeypatch.setattr(
        metadata.PathDistribution,
        "read_text",
        lambda self, name: (origin and json.dumps(origin)) if name == "direct_url.json" else read(self, name),
    )
    model_folder.write(project.result, tmp_path)
    lines = (tmp_path / "requirements.txt").read_text().splitlines()
    required = [Requirement(line) for line in lines if not line.startswith("#")]
    assert [each.url for each in required if each.name == "daframe"] == ([url] if url else [])
    assert f"numpy=={np.__version__}" in lines and (tmp_path / "conda.yaml").read_text().count("daframe @") == bool(url)


def registered(client, model_id):
    client.create_registered_model("churn")
    client.create_model_version("churn", f"models:/{model_id}", model_id=model_id)
    client.set_registered_model_alias("churn", "live", "1")


def test_predict_takes_a_registered_model_after_a_rename_a_move_and_its_runs_removal(project, bare_lab, monkeypatch):
    shutil.copytree(project.folder, "first")
    store = tracking.open_store("first/outputs")
    with monkeypatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", store.uri)  # MLflow's registry asks the global store for the model.
        registered(store.client, project.logged.model_id)
    store.client.rename_experiment(project.logged.experiment_id, "renamed")
    store.disconnect()
    monkeypatch.chdir(shutil.move("first", bare_lab.path / "second place"))
    shutil.rmtree("outputs/daframe")

    for address in "churn/1", "churn@live", "churn/latest", project.logged.model_id:
        out = bare_lab.ok("predict", f"models:/{address}", "new.csv")
        assert project.result.run_id in out and "The positive class is" in out
        assert Path("predictions.csv").read_text() == Path("expected.csv").read_text()
    assert not Path("mlflow.db").exists() and not Path("mlruns").exists()
    for address in "churn/2", "churn@dead", "other/1", "churn", "":
        code, _, err = bare_lab("predict", f"models:/{address}", "new.csv")
        assert (code, err.count("\n")) == (1, 1) and f"models:/{address}" in err


@pytest.mark.usefixtures("no_figures")
def test_a_failure_while_the_model_is_logged_leaves_one_model_in_the_end(lab, monkeypatch):
    def refuse(*_):
        raise OSError("Connection reset")

    with monkeypatch.context() as patch:
        patch.setattr("mlflow.MlflowClient.finalize_logged_model", refuse)
        assert "The run finished" in lab(*lab.quick)[2]
    lab.ok(*lab.quick, "name=other")
    store = tracking.open_store("outputs")
    assert [model.status for model in store.client.search_logged_models([store.experiment("daframe")])] == ["READY"]


@pytest.mark.slow
def test_mlflow_predicts_and_serves_from_a_servers_registry(project, bare_lab, server):
    files = [str(project.folder / name) for name in ("old.csv", "target.csv")]
    bare_lab.ok("adapt", *files, "--label", "outcome")
    registered(tracking.open_store("outputs").client, bare_lab.runs()[0].outputs.model_outputs[0].model_id)
    shutil.rmtree("outputs")
    bare_lab.ok("predict", "models:/churn@live", str(project.folder / "new.csv"))
    expected = pd.read_csv("predictions.csv", dtype={"customer_id": str})

    # MLflow starts `python` and `uvicorn` by name.
    env = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    options = "--model-uri=models:/churn/1", "--env-manager=local"
    for form, kind in ("csv", "csv"), ("instances", "json"):
        Path("request").write_text(request(project.rows, form)[0])
        line = "models", "predict", *options, "-i", "request", "-o", "answer", "-t", kind
        done = subprocess.run([sys.executable, "-m", "mlflow", *line], env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert_same(Path("answer").read_text(), expected)

    def post(body, content_type):
        sent = urllib.request.Request(
            f"http://127.0.0.1:{port}/invocations", body.encode(), {"Content-Type": content_type}
        )
        return urllib.request.urlopen(sent, timeout=120).read()

    port = bare_lab.free_port()
    line = "models", "serve", *options, "--host=127.0.0.1", f"--port={port}"
    bare_lab.wait_for_server(bare_lab.start(*line, module="mlflow", env=env), port)
    for form in FORMS:
        assert_same(post(*request(project.rows, form)), expected)
        with pytest.raises(urllib.error.HTTPError) as refused:
            post(*request(project.rows.drop(columns="spend"), form))
        assert refused.value.code == 400 and "missing inputs ['spend']" in refused.value.read().decode()
