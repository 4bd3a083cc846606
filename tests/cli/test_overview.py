"""What MLflow's interface is given to show. test_ui.py looks at it in a browser."""

import html
import json
import shlex
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import daframe
from daframe import tracking
from daframe.tracking import markdown

NOTE = "mlflow.note.content"


def artifacts(run):
    return {entry.path for entry in tracking.open_store("outputs").client.list_artifacts(run.info.run_id)}


def columns(name="daframe"):
    tags = tracking.open_store("outputs").client.get_experiment_by_name(name).tags
    return json.loads(tags["mlflow.sharedViewState.daframe"])["selectedColumns"]


@given(st.text("a1 .:-+=_*`~#@&;<>[]()!|\\/", min_size=1).filter(str.strip))
def test_escaped_text_shows_as_it_was_written(text):
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown.escape(text))
    assert page.count("<") == 2 and html.unescape(page) == f"<p>{text.strip()}</p>\n"


def test_a_long_description_ends_with_a_whole_line():
    text = markdown.description(markdown.table(["a"], [["<" * 20]] * 200))
    assert len(text) <= markdown.MAX_DESCRIPTION and text.endswith("&#60; |\n\nThe rest is under Artifacts.")


def test_a_run_says_its_verdict_and_why_a_metric_is_absent(lab, no_figures):
    rows = "".join(f"{i % 7},{i % 2},{'<b>' if i % 2 else '*no*'}\n" for i in range(60))
    Path("old.csv").write_text(f"<i>a</i>,b,y\n{rows}")
    Path("new.csv").write_text("<i>a</i>,b\n" + "".join(f"{i % 7},1\n" for i in range(60)))
    lab.ok("adapt", "old.csv", "new.csv", "--label", "y", "method=source_only")
    (run,), (result,) = lab.runs(), tracking.load_results()
    note = html.unescape(run.data.tags[NOTE])
    assert run.info.run_name == "method=source_only source=old.csv target=new.csv label=y"
    assert note.startswith(f"**{result.texts['verdict/headline']}**") and "<" not in run.data.tags[NOTE]
    assert all(name in note and reason in note for name, reason in result.absent.items())
    assert "accuracy/target" in result.absent and run.data.tags["verdict"]


def test_a_sweep_has_its_table_a_colour_a_method_and_a_view_of_what_varies(lab):
    line = *lab.quick[1:], "method=probe,source_only", "dataset.angle=10,20", "method.trouble=none,raise"
    assert lab("-m", *line)[0] == 1
    (parent,) = [run for run in lab.runs() if "daframe.sweep" in run.data.tags]
    note = parent.data.tags[NOTE]
    assert "2 of 6 jobs failed" in note and "is cursed" in note and "| source_only angle=20&nbsp;&nbsp; | 1&" in note
    assert all("is cursed" in run.data.tags[NOTE] for run in lab.jobs("FAILED"))
    assert all("diagnostics=false" in run.data.tags[NOTE] for run in lab.jobs("FINISHED"))
    colours = {(run.data.params["method"], run.data.tags["mlflow.runColor"]) for run in lab.jobs()}
    assert len(colours) == len({colour for _, colour in colours}) == 2
    varied = [f"params.`{key}`" for key in ("method", "dataset.angle", "method.trouble")]
    assert sorted(columns()) == sorted([*varied, "metrics.`accuracy/target`", "tags.`verdict`"])


@pytest.mark.parametrize("store", ["embedded", pytest.param("server", marks=pytest.mark.slow)])
def test_a_large_sweep_leaves_the_reports_to_a_command_or_a_smaller_sweep(lab, monkeypatch, request, store):
    if store == "server":
        request.getfixturevalue("server")
    monkeypatch.setattr("daframe.sweeps.sweep.MAX_REPORTS", 1)
    lab.ok("-m", *lab.quick, "seed=0,1")
    assert not any("report.html" in artifacts(run) for run in lab.jobs())
    (command,) = [line for line in lab.jobs()[0].data.tags[NOTE].splitlines() if line.startswith("    ")]
    if store == "server":
        shutil.rmtree("outputs")  # As on another machine, which has only the first characters of the id.
    lab.ok(*shlex.split(command)[1:])
    assert ["report.html" in artifacts(run) for run in lab.jobs()] == [True, False]
    assert "0 jobs ran" in lab.ok("-m", *lab.quick, "seed=0")
    assert all("report.html" in artifacts(run) and "for later" not in run.data.tags[NOTE] for run in lab.jobs())


@pytest.mark.slow
def test_the_first_characters_of_an_id_that_a_server_lacks_give_a_message(bare_lab, server):
    assert "no finished run whose id starts with abcdef01" in bare_lab("predict", "abcdef01", "new.csv")[2]


def test_renaming_an_experiment_breaks_nothing(lab):
    Path("new.csv").write_text("0.5,0.1\n")
    line = "-m", *lab.quick, "seed=0,1"
    lab.ok(*line)
    store = tracking.open_store("outputs")
    store.client.rename_experiment(store.experiment("daframe"), "moons")

    assert "outputs/moons/report" in lab.ok("report") and "outputs/moons/report" in lab.ok("report", "moons")
    lab.ok("predict", "latest", "new.csv")
    for _ in range(2):
        assert "0 jobs ran, 2 were skipped" in lab.ok(*line, "name=moons")
    (parent,) = [run for run in lab.runs(name="moons") if "daframe.sweep" in run.data.tags]
    assert "sweep.csv" in artifacts(parent) and len(list(lab.path.rglob("sweep.csv"))) == 1
    daframe.run([*lab.quick, "name=moons", "seed=2"])
    assert len(tracking.load_results("moons")) == 3
