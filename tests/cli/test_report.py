import io
import subprocess
import sys

import pandas as pd
import pytest

pytestmark = pytest.mark.slow


def daframe(folder, *arguments):
    return subprocess.run([sys.executable, "-m", "daframe", *arguments], cwd=folder, capture_output=True, text=True)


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
