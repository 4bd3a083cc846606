import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest


def daframe(folder, *arguments):
    return subprocess.run([sys.executable, "-m", "daframe", *arguments], cwd=folder, capture_output=True, text=True)


@pytest.mark.slow
def test_a_sweep_is_compared_and_one_of_its_runs_is_drawn(tmp_path):
    nothing = daframe(tmp_path, "report")
    assert nothing.returncode == 1 and "no runs" in nothing.stderr and "Traceback" not in nothing.stderr

    sweep = ["-m", "method=sf,source_only", "seed=0,1", "dataset.n=40", "name=trial", "n_jobs=1"]
    assert daframe(tmp_path, *sweep).returncode == 0
    assert "p (Holm)" in daframe(tmp_path, "report").stdout
    table = pd.read_csv(io.StringIO(daframe(tmp_path, "report", "trial", "--format", "csv").stdout))
    runs = pd.DataFrame(pd.read_json(path, typ="series") for path in tmp_path.glob("outputs/trial/*/metrics.json"))
    assert list(table["setting"]) == ["source_only", "sf"]
    assert table["mean"].mean() == pytest.approx(runs["accuracy/target"].mean())
    assert (tmp_path / "outputs/trial/report/comparison.svg").exists()

    assert "Verdict" in daframe(tmp_path, "report", "--run", "latest", "--out", "one").stdout
    assert (tmp_path / "one/report.html").exists() and (tmp_path / "one/figures/domains.pdf").exists()


def test_seeds_on_files_are_evidence_only_when_they_resample(lab, no_figures):
    rng = np.random.default_rng(0)
    for name in "old", "new":
        pd.DataFrame({"w": rng.normal(size=80), "x": rng.normal(np.arange(80) % 2), "y": np.arange(80) % 2}).to_csv(
            f"{name}.csv", index=False
        )
    sweep = "adapt old.csv new.csv --label y -m method=source_only,probe seed=0,1,2 diagnostics=false n_jobs=1"
    lab.ok(*sweep.split(), "dataset.resample=null,0.75")

    def report(resample):
        out = lab.ok("report", "--unit=seed", f"--only=dataset.resample={resample}", "--rename", "probe", "A = B")
        return " ".join(out.split()), pd.read_csv("outputs/daframe/report/overall.csv", index_col="setting").loc[
            "A = B"
        ]

    out, row = report("null")
    assert "The 3 seeds are 1 draw" in out and pd.isna(row["p (Holm)"])
    out, row = report("0.75")
    assert "share 75% of their rows" in out and 0 < row["p (Holm)"] <= 1


def test_an_earlier_reports_diagram_does_not_outlive_its_test(lab, no_figures):
    lab.ok("-m", *lab.quick, "method.level=1,2,3", "dataset.angle=10,20")
    diagram = lab.path / "outputs/daframe/report/critical_difference.png"
    assert "Friedman" in lab.ok("report") and diagram.exists()
    assert "Friedman" not in lab.ok("report", "--exclude", "method.level=3") and not diagram.exists()
