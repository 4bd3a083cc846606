import subprocess
import sys

import pytest

from daframe import DaframeError, registry
from daframe.similarities import Gaussian

PLUGIN = """
from daframe import register
from daframe.similarities import Cosine

@register("similarity", "{name}")
class Mine(Cosine):
    def __init__(self, scale=2.0):
        self.scale = scale
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty plugins/ under the working directory, and a registry that forgets what the test adds."""
    for kind in registry.KINDS:
        registry.plugins(kind)
    monkeypatch.setattr(registry, "_plugins", {key: list(found) for key, found in registry._plugins.items()})
    monkeypatch.setattr(registry, "_loaded", set(registry._loaded))
    monkeypatch.setattr(registry, "_broken", {})
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plugins").mkdir()
    return tmp_path / "plugins"


def test_parts_come_from_names_mappings_and_objects():
    given = Gaussian(3.0)
    assert registry.make("similarity", "gaussian").width is None
    assert registry.make("similarity", {"name": "gaussian", "width": 2}).width == 2
    assert registry.make("similarity", given) is given
    assert registry.make("method", "sf_pairs").matcher == "hungarian"


@pytest.mark.parametrize(
    ("spec", "message"),
    [("gausian", "Did you mean 'gaussian'"), ({"name": "gaussian", "widht": 1}, "Did you mean 'width'"), (3, "a name")],
)
def test_mistakes_name_the_nearest_valid_word(spec, message):
    with pytest.raises(DaframeError, match=message):
        registry.make("similarity", spec)


def test_a_file_in_plugins_is_found(folder):
    (folder / "mine.py").write_text(PLUGIN.format(name="mine"))
    plugin = registry.get("similarity", "mine")
    assert (plugin.parameters, plugin.origin) == ({"scale": 2.0}, str(folder / "mine.py"))


def test_files_of_other_programs_are_not_run(folder):
    (folder / "other.py").write_text("open('ran', 'w').close()")
    registry.discover()
    assert not (folder.parent / "ran").exists()


def test_a_broken_file_is_named_and_stops_no_other(folder):
    (folder / "a.py").write_text(PLUGIN.format(name="half") + "raise SystemExit('no luck')")
    (folder / "b.py").write_text(PLUGIN.format(name="whole"))
    assert registry.make("similarity", "whole").scale == 2.0
    with pytest.raises(DaframeError, match=r"a\.py failed to load: SystemExit: no luck"):
        registry.get("similarity", "half")


def test_a_clash_names_both(folder):
    for name in "ab":
        (folder / f"{name}.py").write_text(PLUGIN.format(name="twin"))
    with pytest.raises(DaframeError, match=r"a\.py.*b\.py"):
        registry.get("similarity", "twin")


def test_the_estimators_load_neither_hydra_nor_mlflow_and_change_no_global_state():
    script = """
import sys, sklearn
before = sklearn.get_config()
from daframe import AdaptiveClassifier, SimilarityClassifier, registry
[registry.plugins(kind) for kind in registry.KINDS]
assert sklearn.get_config() == before
print(sorted({"hydra", "mlflow", "cvxpy", "skada", "matplotlib"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
