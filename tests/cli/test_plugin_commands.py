import re
import shutil
from pathlib import Path

import pytest

from daframe.cli.plugin_help import explanation
from daframe.cli.plugins import overrides_for
from daframe.registry import KINDS, plugins

CAUCHY = Path(__file__).parents[2] / "plugins" / "cauchy.py"


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_plugin_is_listed_and_passes_its_checks(bare_lab, kind):
    bare_lab.ok("plugins", "new", kind, "my_own")
    assert f"my_own ({bare_lab.path / 'plugins' / 'my_own.py'})" in bare_lab.ok("plugins", kind)
    assert bare_lab.ok("plugins", "check", "my_own").count("passed") >= 2


@pytest.mark.parametrize(
    ("name", "message"), [("gaussian", "already exists"), ("probe", "already exists"), ("../up", "can't be")]
)
def test_new_overwrites_nothing(bare_lab, name, message):
    before = Path("plugins/probe.py").read_text()
    code, _, err = bare_lab("plugins", "new", "similarity", name)
    assert code == 1 and message in err
    assert Path("plugins/probe.py").read_text() == before


def test_the_list_has_settings_and_origins(bare_lab):
    shutil.copy(CAUCHY, "plugins")
    out = bare_lab.ok("plugins")
    assert "scale=1.0" in out and "gaussian (built-in)" in out and "perfect (built-in, oracle)" in out
    assert "random_state" not in out
    bare_lab.ok("plugins", "check", "similarity=cauchy", "similarity.scale=2")


def test_show_gives_the_docstring_the_inherited_settings_and_the_defaults(bare_lab):
    out = bare_lab.ok("plugins", "show", "pacs")
    assert out.startswith("dataset=pacs (built-in)\n\nSeven kinds of object")
    assert "held_out\n    The share of the target's rows" in out and "\nsource=photo\ntarget=sketch\n" in out


def test_show_takes_a_name_of_several_kinds_or_one_of_them(bare_lab):
    def headings(name):
        return re.findall(r"^(\w+=sklearn) \(", bare_lab.ok("plugins", "show", name), re.MULTILINE)

    assert headings("sklearn") == ["method=sklearn", "learner=sklearn"]
    assert headings("learner=sklearn") == ["learner=sklearn"]
    code, _, err = bare_lab("plugins", "show", "bosting")
    assert code == 1 and "Did you mean 'boosting'" in err


def test_show_takes_a_plugin_without_a_docstring(bare_lab):
    bare_lab.plugin("cauchy", re.sub(r'""".*"""', "", CAUCHY.read_text()))
    assert bare_lab.ok("plugins", "show", "cauchy").endswith("cauchy.py)\n\nDefaults\n--------\nscale=1.0\n")


@pytest.mark.parametrize("kind", KINDS)
def test_every_setting_of_a_built_in_is_explained(kind):
    for plugin in (plugin for plugin in plugins(kind) if plugin.built_in):
        entries = re.findall(r"^([\w, ]+)(?: : .*)?\n    \S", explanation(plugin), re.MULTILINE)
        explained = {name.strip() for entry in entries for name in entry.split(",")}
        assert set(plugin.settings) <= explained, plugin.name


def test_check_names_the_broken_rule(bare_lab):
    bare_lab.plugin("cauchy", CAUCHY.read_text().replace("return 1 /", "return 2 /"))
    code, out, _ = bare_lab("plugins", "check", "cauchy")
    assert code == 1 and "must lie in [−1, 1]" in out


@pytest.mark.usefixtures("no_figures")
def test_a_broken_plugin_is_reported_and_stops_only_its_own_runs(lab):
    lab.plugin("cauchy", CAUCHY.read_text() + "\nimport absent_library")
    assert str(lab.path / "plugins" / "cauchy.py") in lab.ok(*lab.quick)
    for line in ["method=sf", "similarity=cauchy"], ["plugins", "check", "cauchy"]:
        code, _, err = lab(*line)
        assert code == 1 and "absent_library" in err.splitlines()[-1]


def test_two_plugins_of_one_name_are_an_error_that_names_both(bare_lab):
    for name in ("first", "second"):
        bare_lab.plugin(name, CAUCHY.read_text())
    for line in ["method=sf", "similarity=cauchy"], ["plugins"]:
        code, _, err = bare_lab(*line)
        assert code == 1 and "first.py" in err and "second.py" in err


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize("kind", KINDS)
def test_the_command_that_new_prints_names_the_plugin_in_a_valid_config(bare_lab, kind):
    overrides = overrides_for(kind, "my_own")
    assert bare_lab.ok("plugins", "new", kind, "my_own").endswith(f"daframe {overrides}\n")
    assert "my_own" in bare_lab.ok(*overrides.split(), "--cfg")
