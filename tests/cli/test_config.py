"""From the command line's words to the jobs' configs. `--cfg` prints them and runs nothing."""

import pytest
import yaml
from hydra.core.global_hydra import GlobalHydra

from daframe import registry
from daframe.config.composer import CONF, hydra_session

TYPED = """
from pathlib import Path
from typing import Literal

import numpy as np

from daframe import register
from daframe.datasets.moons import Moons


@register("dataset", "typed")
class Typed(Moons):
    def __init__(
        self, flag: bool = False, sizes: tuple[int, ...] = (1, 2), table: dict | None = None, text: str = "a",
        mode: Literal["x", "y"] = "x", bare=3, function=np.sin, path: Path = Path("p"), scale=np.float64(2),
    ):
        pass
"""
PRESET = """# @package _global_
name: mine
sweep:
  tasks: dataset=moons dataset.angle=20,30
  rows:
    - method=sf similarity=gaussian,cosine
    - method=sf_pairs similarity=gaussian matcher=hungarian,nearest
  seeds: seed=range(0, 3)
"""


@pytest.fixture
def configs(bare_lab):
    def compose(*argv):
        code, out, err = bare_lab(*argv, "--cfg")
        assert code == 0, err
        return list(yaml.safe_load_all(out))

    return compose


@pytest.fixture
def preset(bare_lab, configs):
    def compose(*argv, text=PRESET):
        (bare_lab.path / "my conf/experiment").mkdir(parents=True, exist_ok=True)
        (bare_lab.path / "my conf/experiment/mine.yaml").write_text(text)
        return configs("--config-dir", "my conf", "experiment=mine", *argv)

    return compose


def test_the_groups_are_the_registrys(bare_lab):
    with hydra_session(None):
        loader = GlobalHydra.instance().config_loader()
        for kind in registry.GROUPS:
            assert loader.get_group_options(kind) == [plugin.name for plugin in registry.plugins(kind)]
        assert "probe" in loader.get_group_options("method")


def test_no_yaml_file_can_silently_replace_a_plugin():
    assert not {path.name for path in CONF.iterdir()} & set(registry.GROUPS)


def test_a_method_brings_its_parts_and_the_command_line_changes_them(configs):
    (config,) = configs("method=sf_pairs", "similarity.width=0.5", "validator=source_cv")
    assert config["similarity"] == {"name": "gaussian", "width": 0.5}
    assert (config["matcher"]["name"], config["validator"]["name"]) == ("hungarian", "source_cv")
    assert not config["method"].keys() & {*registry.GROUPS, *registry.SUPPLIED}
    (config,) = configs("method=probe", "~divergence")
    assert [config[kind] for kind in ("similarity", "matcher", "solver", "validator", "divergence")] == [None] * 5


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("method=sf_pair", "Did you mean 'sf_pairs'"),
        ("sed=1", "Did you mean 'seed'"),
        ("+sed=1", "Did you mean 'seed'"),
        ("++dataset.angel=1", "Did you mean 'dataset.angle'"),
        ("angle=1", "Did you mean 'dataset.angle'"),
        ("+decision.treshold=1", "Did you mean 'decision.threshold'"),
        ("seed.x=1", "Unknown key 'seed.x'"),
        ("experiment=optun", "Did you mean 'optuna'"),
        ("seed=abc", "seed must be a whole number, not 'abc'"),
        ("seed=-1", "seed must be from 0"),
        ("seed=true", "seed must be a whole number"),
        ("dataset.angle=x", "dataset.angle must be a number, not 'x'"),
        ("dataset.angle=nan", "must not be nan"),
        ("dataset.n=2.5", "dataset.n must be a whole number"),
        ("method=sf method.lam=[1,x]", "Each item of method.lam must be a number"),
        ("method=sf method.lam=[1,", "can't be parsed"),
        ("diagnostics=maybe", "true or false"),
        ("rerun=null", "true or false"),
        ("method=probe similarity=cosine", "method=probe takes no similarity, so it can't use similarity=cosine"),
        ("method=sf matcher.size=3", "method=sf has no matcher"),
        ("method=sf_pairs matcher=null", "method=sf_pairs needs a matcher"),
        ("dataset=null", "needs a dataset"),
        ("name=${nothing}", "'nothing' not found"),
        ("seed=0,1", "add -m"),
        ("-m seed=range(1000000000)", "at most 100,000 jobs"),
        ("-m name=a,b", "share one name"),
        ("-m dataset.angle=interval(0,1)", "experiment=optuna"),
        ("-m pairs=all", "dataset=moons has one"),
        ("-m hydra/launcher=jobli", "Did you mean 'joblib'"),
        ("-m hydra.launcher.n_job=2", "hydra.launcher.n_job"),
        ("-m +hydra.launcher.n_job=2", "hydra.launcher.n_job"),
        ("-m hydra.run.dir=x", "output_dir"),
        ("encoder.size=3", "until encoder=NAME"),
        ("encoder=word", "Did you mean 'words'"),
        ("-m seed=1,", "seed must be a whole number, not '1,'"),
        ("-m study=benchmak", "Did you mean 'benchmark'"),
        ("reprot", "Did you mean 'report'"),
        ("a.csv b.csv", "KEY=VALUE"),
    ],
)
def test_mistakes_fail_before_any_work(bare_lab, line, message):
    code, out, err = bare_lab(*line.split())
    assert (code, out) == (1, "")
    assert message in err
    assert "To append" not in err
    assert not (bare_lab.path / "outputs").exists()


def test_a_plugins_settings_may_be_of_any_plain_type(bare_lab, configs):
    bare_lab.plugin("typed", TYPED)
    defaults = {"flag": False, "sizes": [1, 2], "table": None, "text": "a", "mode": "x", "bare": 3, "path": "p"}
    assert configs("dataset=typed")[0]["dataset"] == {"name": "typed", **defaults, "scale": 2.0}
    lines = ["flag=true", "sizes=[1e3]", "table={a:[1]}", "table.b=c", "text=007", "mode=y", "bare=0.5"]
    (config,) = configs("dataset=typed", *(f"dataset.{line}" for line in lines))
    expected = {"flag": True, "sizes": [1000], "table": {"a": [1], "b": "c"}, "text": "007", "mode": "y", "bare": 0.5}
    assert {key: config["dataset"][key] for key in expected} == expected
    assert "dataset.mode must be 'x' or 'y', not 'z'" in bare_lab("dataset=typed", "dataset.mode=z")[2]


def test_a_wrapped_similarity_takes_settings_of_its_own(configs):
    (config,) = configs("method=sf", "similarity=normalised", "similarity.base.width=2", "similarity.base=laplacian")
    assert config["similarity"]["base"] == {"name": "laplacian", "width": 2}


@pytest.mark.parametrize("path", ["données.csv", "a(1).csv", "~/a.csv", "a=b.csv", "my file.csv", "a,b.csv"])
def test_paths_need_no_inner_quotes(bare_lab, configs, path):
    (bare_lab.path / "a,b.csv").touch()
    (config,) = configs("-m", "dataset=files", f"dataset.source={path}")
    assert config["dataset"]["source"] == path


@pytest.mark.parametrize("text", ["${oc.env:HOME}", "a,b", "'q'", "null", "[1]", "???", "1.50", "é\\"])
def test_adapt_takes_its_arguments_as_they_stand(configs, text):
    (config,) = configs("adapt", text, "t.csv", "name=run-${seed}", "--label", text, "-m")
    assert [config["dataset"][key] for key in ("source", "target", "label")] == [text, "t.csv", text]
    assert config["name"] == "run-0"


def test_a_sweep_leaves_settings_out_of_the_jobs_that_cannot_take_them(configs):
    jobs = configs("-m", "method=sf,probe", "similarity=gaussian,cosine", "similarity.width=1,2")
    assert [(job["method"]["name"], job["similarity"]) for job in jobs] == [
        ("sf", {"name": "gaussian", "width": 1}),
        ("sf", {"name": "gaussian", "width": 2}),
        ("sf", {"name": "cosine"}),
        ("probe", None),
    ]


@pytest.mark.parametrize("mark", [",", ";", "|", " ", "\t", ":", "="])
@pytest.mark.parametrize("sweep", [[], ["-m"]])
def test_a_delimiter_needs_no_inner_quotes(configs, mark, sweep):
    (config,) = configs(*sweep, "dataset=files", f"dataset.delimiter={mark}", "dataset.decimal=,")
    assert (config["dataset"]["delimiter"], config["dataset"]["decimal"]) == (mark, ",")


def test_an_encoder_goes_with_every_method(configs):
    jobs = configs("-m", "method=probe,adaptive", "encoder=null,words")
    assert [job["encoder"] and job["encoder"]["name"] for job in jobs] == [None, "words"] * 2
    assert configs("method=sf")[0]["encoder"] is None


def test_lists_of_plugins_with_settings_can_be_swept(bare_lab, configs):
    bare_lab.plugin("typed", TYPED)
    jobs = configs("-m", "dataset=typed", "dataset.function=[logistic,{name:kernel,centres:300}],[mine],false")
    expected = [["logistic", {"name": "kernel", "centres": 300}], ["mine"], False]
    assert [job["dataset"]["function"] for job in jobs] == expected


def test_a_glob_sweeps_the_registry(configs):
    jobs = configs("-m", "divergence=glob(*)")
    assert [job["divergence"]["name"] for job in jobs] == [plugin.name for plugin in registry.plugins("divergence")]


def test_one_override_sweeps_a_benchmarks_pairs(configs):
    def pairs(*lines):
        jobs = configs("-m", "dataset=office_caltech", "pairs=all", *lines)
        return [(job["dataset"]["source"], job["dataset"]["target"]) for job in jobs]

    assert len(set(pairs())) == 12
    assert sorted(pairs("dataset.source=dslr")) == [("dslr", "amazon"), ("dslr", "caltech"), ("dslr", "webcam")]


def test_the_command_line_narrows_a_preset(preset):
    def rows(*lines):
        jobs = preset("seed=0", "dataset.angle=30.0", *lines)
        return [tuple((job[kind] or {}).get("name") for kind in ("method", "similarity", "matcher")) for job in jobs]

    assert len(preset()) == 2 * 4 * 3
    assert len(preset("seed=1,7", "dataset.n=10,20", "dataset.angle=35")) == 4 * 2 * 2
    assert len(rows()) == 4
    assert rows("method=sf") == [("sf", "gaussian", None), ("sf", "cosine", None)]
    assert rows("similarity=cosine") == [("sf", "cosine", None)]
    assert rows("matcher=nearest") == [("sf_pairs", "gaussian", "nearest")]
    assert rows("method=probe") == [("probe", None, None)]


def test_a_seed_reaches_the_rows_of_a_preset_that_name_none(preset):
    text = "# @package _global_\nsweep:\n  rows: [dataset.n=10 seed=range(5), dataset.n=20]\n"

    def jobs(*lines):
        return [(job["dataset"]["n"], job["seed"]) for job in preset(*lines, text=text)]

    assert jobs("seed=1") == [(10, 1), (20, 1)]
    assert jobs("seed=1,2", "dataset.n=20") == jobs("dataset.n=20", "seed=1,2") == [(20, 1), (20, 2)]


def test_a_mapping_may_have_numbers_and_text_as_keys(configs):
    assert configs("decision.costs={red:1,3:2}")[0]["decision"]["costs"] == {"red": 1, 3: 2}


def test_a_preset_can_choose_groups_and_settings_as_in_hydra(preset):
    text = "# @package _global_\ndefaults:\n  - override /method: sf\nmethod: {lam: 2}\nsimilarity: {width: 3}\n"
    (config,) = preset(text=text)
    assert (config["method"]["name"], config["method"]["lam"], config["similarity"]["width"]) == ("sf", 2, 3)
    with pytest.raises(AssertionError, match="Did you mean 'lam'"):
        preset(text=text.replace("lam", "lamb"))


def test_hydras_own_way_to_declare_a_grid_works(preset):
    text = "# @package _global_\nhydra:\n  sweeper:\n    params:\n      seed: 1,2\n      dataset.n: range(5,8)\n"
    assert len(preset("-m", text=text)) == 6
    assert [job["seed"] for job in preset("-m", "dataset.n=9", text=text)] == [1, 2]


@pytest.mark.parametrize("name", sorted({path.stem for path in CONF.glob("experiment/*.yaml")} - {"optuna"}))
def test_each_preset_is_a_sweep(configs, name):
    assert len(configs(f"experiment={name}", "seed=0")) > 1
