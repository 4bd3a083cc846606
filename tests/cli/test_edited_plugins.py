import sys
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


@pytest.fixture
def fresh_imports():
    """The modules of one test's plugins/ folder are forgotten after it."""
    yield
    for name in ("lab_settings", "lab_constants", "mine"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("place", ["top", "function"])
def test_a_sweep_runs_again_after_an_edit_to_a_module_that_a_plugin_imports(lab, no_figures, fresh_imports, place):
    def sweep(power):
        lab.plugin("lab_constants", f"POWER = {power}")
        for name in ("lab_settings", "lab_constants"):
            sys.modules.pop(name, None)
        edit(lab, source)
        lab.ok("-m", *QUICK, "seed=0")
        return len(list(Path("outputs").rglob("result.json")))

    lab.plugin("lab_settings", "from lab_constants import POWER")
    line, source = "from lab_settings import POWER\n", MINE.format(power="POWER")
    source = line + source if place == "top" else source.replace("        return", f"        {line}        return")
    assert [sweep(1), sweep(1), sweep(111)] == [1, 1, 2]


@pytest.mark.parametrize("name", ["earlier", "subsequent"])
def test_a_plugin_can_build_on_another_which_then_runs_once(bare_lab, fresh_imports, name):
    bare_lab.plugin("mine", MINE.format(power=1))
    child = (
        "from daframe import register\nfrom mine import Mine\n@register('similarity', 'child')\nclass Child(Mine): ..."
    )
    bare_lab.plugin(name, child)
    bare_lab.plugin("broken", "import daframe, mine, absent_library")
    assert issubclass(registry.get("similarity", "child").cls, registry.get("similarity", "mine").cls)
    assert [Path(file).name for file in registry.broken()] == ["broken.py"]
