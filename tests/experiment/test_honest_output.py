"""What a run must tell its user about rows and labels that would otherwise mislead."""

import numpy as np
import pandas as pd
import pytest

from daframe.experiment import runner


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    y = np.arange(120) % 2
    return pd.DataFrame(
        {"a": rng.normal(6 * y), "b": rng.normal(size=120), "site": rng.choice(["x", "z"], 120), "y": y}
    )


def run(tmp_path, files, header=True, **settings):
    for name, frame in files.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False, header=header)
    dataset = {"name": "files", "label": "y", **{name: str(tmp_path / f"{name}.csv") for name in files}, **settings}
    config = {"dataset": dataset, "method": {"name": "source_only"}, "seed": 0}
    return runner.run(config, runner.load(config))


def test_rows_of_a_domain_column_keep_their_number_in_the_file(tmp_path, table):
    result = run(tmp_path, {"source": table}, domain="site", target_domain="z")
    expected = np.flatnonzero(table["site"] == "z") + 1
    assert result.predictions["file_row"].tolist() == expected.tolist()
    listed = result.tables["to_label"]
    assert listed["file_row"].tolist() == expected[listed["row"] - 1].tolist()


def test_a_target_that_is_the_source_is_named(tmp_path, table):
    assert "exactly the source's rows" in " ".join(run(tmp_path, {"source": table, "target": table}).notes)
    assert not run(tmp_path, {"source": table, "target": table[1:]}).notes


def test_a_narrower_file_without_header_says_how_it_was_read(tmp_path, table):
    files = {"source": table[["a", "b", "y"]], "target": table[["a", "b"]][1:]}
    assert "read as lacking the label" in " ".join(run(tmp_path, files, header=False, label=-1).notes)


@pytest.mark.parametrize("flipped", [False, True])
def test_labels_that_contradict_the_verdict_are_pointed_out(tmp_path, table, flipped):
    result = run(tmp_path, {"source": table[:60], "target": table[60:].assign(y=(table["y"] + flipped) % 2)})
    assert ("contradict" in result.texts["verdict/advice"]) == flipped
