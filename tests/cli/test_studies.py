"""A third party's preset with its own table and figure."""

from pathlib import Path

import pandas as pd

import daframe
from daframe import registry, tracking

PRESET = "# @package _global_\nstudy: worst\nsweep:\n  seeds: seed=0,1,2\n"


def test_a_preset_brings_its_study_which_reruns_and_rewrites_nothing(lab):
    (earlier,) = daframe.sweep([*lab.quick, "seed=0"])
    lab.ok("plugins", "new", "study", "worst")
    Path("conf/experiment").mkdir(parents=True)
    Path("conf/experiment/mine.yaml").write_text(PRESET)
    results = daframe.sweep(["experiment=mine", *lab.quick], config_dir="conf")
    assert len(lab.fits()) == 3 and results[0].config == earlier.config

    (table,) = lab.path.glob("outputs/daframe/*/worst.csv")
    assert pd.read_csv(table)["accuracy"].item() == min(result.metrics["accuracy/target"] for result in results)
    assert table.with_suffix(".png").exists()
    lab.ok("report", "--study", "worst")
    assert Path("outputs/daframe/report/worst.csv").read_text() == table.read_text()

    Path("plugins/worst.py").unlink()
    del registry._plugins["study", "worst"]
    assert "study=worst are left out" in lab.ok("report")
    assert len(tracking.load_results()) == 3
