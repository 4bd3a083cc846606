from pathlib import Path

import pytest

from daframe import DaframeError, registry, tracking
from daframe.experiment.model_file import load_model

MINE = """
from daframe import register
from daframe.similarities import Cosine

@register("similarity", "mine")
class Mine(Cosine):
    def __call__(self, X, landmarks):
        return super().__call__(X, landmarks) ** {power}
"""
QUICK = ("method=sf", "similarity=mine", "diagnostics=false", "dataset.n=20", "dataset.n_test=10", "n_jobs=1")


def edit(lab, source):
    lab.plugin("mine", source)
    registry._loaded.discard(str(lab.path / "plugins" / "mine.py"))  # As in a new process.
    registry.discover()


def test_a_model_opens_after_a_comment_but_not_after_a_new_formula(lab, no_figures):
    edit(lab, MINE.format(power=1))
    lab.ok(*QUICK)
    folder = Path(tracking.find_run("latest"), "model")
    edit(lab, MINE.format(power=1) + "# A comment.")
    assert len(load_model(folder).predict([[0.0, 1.0]])) == 1
    edit(lab, MINE.format(power=111))
    with pytest.raises(DaframeError, match="Mine no longer computes"):
        load_model(folder)


def test_a_report_keeps_two_versions_of_a_plugin_apart(lab, no_figures):
    edit(lab, MINE.format(power=1))
    lab.ok("-m", *QUICK, "seed=0,1")
    edit(lab, MINE.format(power=111))
    lab.ok("-m", *QUICK, "seed=0")
    marks = {result.config["seed"]: "similarity" in result.earlier_code for result in tracking.load_results()}
    assert marks == {0: False, 1: True}
    assert "similarity.code=earlier-" in lab.ok("report")
