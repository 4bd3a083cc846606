import json
from pathlib import Path

import pandas as pd
import pytest

import daframe
from daframe import registry, tracking
from daframe.tracking import provenance


def test_a_sweep_is_a_parent_with_named_children_a_table_and_a_plot(lab):
    out = lab.ok("-m", *lab.quick, "seed=0,1", "dataset.angle=10,20")
    (parent,) = [run for run in lab.runs() if "mlflow.parentRunId" not in run.data.tags]
    assert (parent.info.run_name, parent.info.status) == ("sweep of dataset.angle, seed", "FINISHED")
    children = lab.jobs("FINISHED")
    assert sorted(run.info.run_name for run in children) == [f"angle={a} seed={s}" for a in (10, 20) for s in (0, 1)]
    assert {run.data.tags["mlflow.parentRunId"] for run in children} == {parent.info.run_id}
    assert "±" in out
    client = tracking.open_store("outputs").client
    assert {"sweep.csv", "sweep.png"} <= {entry.path for entry in client.list_artifacts(parent.info.run_id)}
    assert len(client.search_runs([parent.info.experiment_id], "params.`dataset.angle` = '10.0'")) == 2
    assert all("report.html" in [entry.path for entry in client.list_artifacts(run.info.run_id)] for run in children)


@pytest.mark.usefixtures("no_figures")
class TestSkipping:
    def test_finished_jobs_are_skipped_unless_rerun_is_set(self, lab):
        lab.ok("-m", *lab.quick, "seed=0,1")
        out = lab.ok("-m", *lab.quick, "seed=1,0", "dataset.angle=30", "n_jobs=2")
        assert "Skipping 2 finished of 2 jobs; rerun=true" in out and "2 results" in out
        assert (len(lab.fits()), len(lab.runs())) == (2, 3)
        assert len(daframe.sweep([*lab.quick, "seed=0,1,2"])) == len(lab.fits()) == 3
        lab.ok("-m", *lab.quick, "seed=0,1", "rerun=true")
        assert (len(lab.fits()), len(tracking.load_results())) == (5, 3)

    def test_jobs_that_split_the_data_in_other_ways_are_all_known_to_be_finished(self, lab):
        line = "-m", *lab.quick, "protocol.validators=[source_cv]", "protocol.held_out=0.2,0.4"
        lab.ok(*line)
        assert "Skipping 2 finished of 2 jobs" in lab.ok(*line)

    def test_an_edit_in_the_last_row_of_the_data_reruns(self, lab):
        table = pd.DataFrame({"a": [0.5, 0.7] * 6000, "b": [0.1, 0.2, 0.4] * 4000, "y": [0, 1] * 6000})
        line = "adapt s.csv t.csv --label y -m method=probe diagnostics=false n_jobs=1".split()  # noqa: SIM905
        table[:10].to_csv("t.csv", index=False)
        for last, fits in (0.4, 1), (0.4, 1), (0.5, 2):
            table.loc[11999, "b"] = last
            table.to_csv("s.csv", index=False)
            lab.ok(*line)
            assert len(lab.fits()) == fits

    def test_an_edit_of_a_used_plugin_reruns_and_of_another_does_not(self, lab):
        source = Path("plugins/probe.py").read_text()
        for name, text, fits in ("probe", source, 1), ("other", "import daframe", 1), ("probe", source + "# new", 2):
            lab.plugin(name, text)
            registry._loaded.discard(str(lab.path / "plugins" / "probe.py"))  # As in a new process.
            lab.ok("-m", *lab.quick)
            assert len(lab.fits()) == fits

    def test_a_deleted_run_or_folder_reruns(self, lab):
        first, second = daframe.sweep([*lab.quick, "seed=0,1"])
        tracking.open_store("outputs").client.delete_run(first.run_id)
        Path(second.folder, "result.json").unlink()
        assert "2 jobs ran" in lab.ok("-m", *lab.quick, "seed=0,1")


def test_the_code_digest_covers_a_wrapped_plugin_and_its_helper(bare_lab, monkeypatch):
    monkeypatch.syspath_prepend(bare_lab.path)
    Path("my_helper.py").write_text("def scale(): return 1")
    bare_lab.ok("plugins", "new", "similarity", "inner")
    bare_lab.plugin("inner", Path("plugins/inner.py").read_text() + "\nfrom my_helper import scale")
    config = {"similarity": {"name": "normalised", "base": {"name": "inner"}}}
    before = provenance.code_digest(config)
    Path("my_helper.py").write_text("def scale(): return 2")
    provenance._plugin_digest.cache_clear()
    provenance._plugin_source.cache_clear()
    assert provenance.code_digest(config) != before


@pytest.mark.usefixtures("no_figures")
def test_failures_are_recorded_and_listed_while_the_others_go_on(lab):
    line = "-m", *lab.quick, "method.trouble=raise,exit,none", "dataset.noise=0.1,-1"
    code, out, err = lab(*line)
    assert code == 1 and "1 results" in out
    listed = err.partition("5 of 6 jobs failed:\n")[2].splitlines()
    assert len(listed) == 5 and "  trouble=raise noise=0.1: RuntimeError: level 0 is cursed" in listed
    failed = {run.info.run_name: run for run in lab.jobs("FAILED")}
    assert len(failed) == 5 and "dataset.noise" in failed["trouble=none noise=-1"].data.tags["daframe.error"]
    folder = tracking.open_store("outputs").folder(failed["trouble=raise noise=0.1"])
    assert "probe.py" in (folder / "error.txt").read_text()
    assert len(lab.runs("FAILED")) == 6
    with pytest.raises(daframe.DaframeError, match="5 of 6 jobs failed"):
        daframe.sweep(line[1:])
    assert len(lab.jobs("FINISHED")) == 1


def test_slurm_is_refused_without_a_server(lab):
    pytest.importorskip("submitit")
    code, _, err = lab("-m", *lab.quick, "hydra/launcher=submitit_slurm")
    assert code == 1 and "MLFLOW_TRACKING_URI" in err


@pytest.mark.usefixtures("no_figures")
class TestOptuna:
    line = ("experiment=optuna", "hydra.sweeper.n_trials=4", "n_jobs=1", "dataset.n=40", "matcher.draws=1")

    @pytest.fixture(autouse=True)
    def installed(self):
        pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")

    def test_it_maximises_the_validation_score_and_resumes(self, lab):
        out = lab.ok("-m", *self.line)
        results = tracking.load_results("optuna")
        scores = [result.metrics["validation/score"] for result in results]
        assert len(set(scores)) > 1 and f"Best validation/score: {max(scores):.4f}" in out
        (found,) = lab.path.rglob("optimization_results.yaml")
        assert json.loads(found.read_text().rpartition("best_value:")[2]) == max(scores)
        assert "0 jobs ran, 4 were skipped" in lab.ok("-m", *self.line)

    def test_failed_trials_do_not_end_the_study(self, lab):
        code, _, err = lab("-m", *self.line, "method.lam=interval(-2,-1)")
        assert code == 1 and "4 of 4 jobs failed" in err

    @pytest.mark.parametrize(
        ("extra", "message"),
        [
            ("validator=oracle", "must not see target labels"),
            ("matcher=hungarian,perfect", "must not see target labels"),
            ("validator=none", "has no validator"),
            ("seed=0,1", "can't choose seed"),
            ("hydra.sweeper.storage=sqlite:///study.db", "Leave hydra.sweeper.storage null"),
        ],
    )
    def test_unsound_searches_are_refused(self, lab, extra, message):
        code, _, err = lab("-m", *self.line, extra)
        assert code == 1 and message in err
        assert not lab.runs(name="optuna")
