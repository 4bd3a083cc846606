import json
import shutil
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from daframe import registry, tracking
from daframe.tracking import libraries, provenance

pytestmark = pytest.mark.usefixtures("no_figures")
QUICK = ("method=source_only", "diagnostics=false", "n_jobs=1")
SAME = ["Code      the same", "Versions  the same", "Data      the same", "Results   the same"]


def write_tables(folder=Path()):
    rng = np.random.default_rng(0)
    for name in "old", "new":
        y = np.arange(60) % 2
        x = rng.normal(y).round(3)
        pd.DataFrame({"x": x, "p": (1 / (1 + np.exp(0.5 - x))).round(3), "y": y}).to_csv(
            folder / f"{name}.csv", index=False
        )


def forget_plugins():
    """As a new process has."""
    registry._loaded.clear()
    for key in [key for key, found in registry._plugins.items() if not all(plugin.built_in for plugin in found)]:
        del registry._plugins[key]


def test_a_run_on_files_is_repeated_from_elsewhere_and_an_edit_of_its_data_is_named(lab, monkeypatch):
    write_tables()
    lab.ok("adapt", "old.csv", "new.csv", "--label", "y", *QUICK, "method.class_weight={0:1,1:3}")
    folder = tracking.find_run("latest")
    (lab.path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    Path("new.csv").write_text("x,p,y\n1,1,1\n")
    assert lab.ok("rerun", str(folder)).splitlines()[1:5] == SAME
    assert not Path("outputs").exists() and len(tracking.load_results("daframe-rerun", "../outputs")) == 1

    table = pd.read_csv("../new.csv")
    table.assign(x=-table["x"]).to_csv("../new.csv", index=False)
    out = lab.ok("rerun", str(folder))
    assert "new.csv has changed" in out and "old.csv has" not in out and "The target rows differ" in out
    assert "predictions differ" in out and "accuracy/target " in out


def test_an_assessment_in_a_moved_project(lab, monkeypatch):
    (project := lab.path / "project").mkdir()
    shutil.move("outputs", project)
    monkeypatch.chdir(project)
    write_tables()
    lab.ok("assess", "old.csv", str(project / "new.csv"), "--label", "y", "--probability", "p")
    monkeypatch.chdir(lab.path)
    project.rename("moved")
    assert lab.ok("rerun", "latest", "--output-dir", "moved/outputs").splitlines()[1:5] == SAME


def test_a_sweeps_plugin_is_recorded_diffed_and_never_run_from_the_record(lab):
    source = "import yaml\n" + Path("plugins/probe.py").read_text()
    lab.plugin("probe", source)
    lab.ok("-m", *lab.quick, "method.level=1,2")
    folder = tracking.find_run("latest")
    assert (folder / "source/plugins/probe.py").read_text() == source
    assert lab.jobs()[0].data.tags["version.pyyaml"] == metadata.version("PyYAML")
    assert lab.ok("rerun", str(folder)).splitlines()[1:5] == SAME and lab.fits()[-1][0] == "2"

    forget_plugins()
    lab.plugin("probe", source.replace("self.centre_ - X", "-self.centre_ + X"))
    record = json.loads((folder / "provenance.json").read_text())
    record["versions"] |= {"numpy": "1.0", "gone": "2.0"}
    (folder / "provenance.json").write_text(json.dumps(record))
    out = lab.ok("rerun", str(folder), "--dry-run")
    assert "-        return self.centre_ - X" in out and "+        return -self.centre_ + X" in out
    assert f"numpy 1.0 → {np.__version__}" in out and "gone 2.0 → not installed" in out

    forget_plugins()
    Path("plugins/probe.py").unlink()
    code, _, error = lab("rerun", str(folder))
    assert code == 1 and "never run from there" in error and len(lab.fits()) == 3
    shutil.copy(folder / "source/plugins/probe.py", "plugins")
    assert "Results   the same" in lab.ok("rerun", str(folder))


def test_a_run_of_format_1_is_repeated_from_elsewhere(bare_lab):
    shutil.unpack_archive(Path(__file__).parents[1] / "tracking/format1.zip", "project")
    first = tracking.load_results(output_dir="project/outputs")[0]
    out = bare_lab.ok("rerun", first.folder)
    assert "kept no record" in out and f"daframe 0.1.0 → {metadata.version('daframe')}" in out
    (repeated,) = tracking.load_results("daframe-rerun", "project/outputs")
    assert repeated.metrics["accuracy/target"] == first.metrics["accuracy/target"]


def test_libraries_are_found_as_the_standard_library_finds_them():
    distributions = metadata.packages_distributions()
    for module in "sklearn", "yaml", "PIL", "lightgbm", "numpy":
        assert list(libraries.versions_of([module]).values()) == [metadata.version(distributions[module][0])]
    assert libraries.imported()["pandas"] == pd.__version__
    config = {"method": {"name": "sklearn", "classifier": "lightgbm.LGBMClassifier"}}
    assert "lightgbm" in provenance.part_libraries(config)
