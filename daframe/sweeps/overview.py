"""Making an experiment ready to read in MLflow's interface."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from daframe import registry
from daframe.errors import DaframeError
from daframe.experiment.result import Result
from daframe.reporting.runs import differences
from daframe.sweeps import descriptions
from daframe.tracking import folders, markdown, view
from daframe.tracking.runs import INTERRUPTED, run_tags
from daframe.tracking.store import Run, Store
from daframe.tracking.tags import COLOUR, CONFIG, DESCRIPTION, ERROR, EXPERIMENT

#: The table's columns suit this many of the newest runs.
MAX_RUNS = 500
MAX_PARAMETERS = 6
#: The table has those of these that some run has.
METRICS = ("accuracy/target", "accuracy/audit", "accuracy/target_estimate")


def arrange(store: Store, experiment_id: str) -> None:
    """Save the view of the table of runs: what varies among them, their accuracy, the estimate and the verdict."""
    runs = [run for run in islice(store.search([experiment_id]), MAX_RUNS) if EXPERIMENT in run.data.tags]
    if not runs:
        return
    jobs = [run for run in runs if run.data.params]
    metrics = [metric for metric in METRICS if any(metric in run.data.metrics for run in jobs)]
    parameters = {key: _longest(run.data.params.get(key, "") for run in jobs) for key in _varied(jobs)[:MAX_PARAMETERS]}
    view.save(store, experiment_id, parameters, metrics, _longest(run.info.run_name for run in runs))


def complete(store: Store, experiment_id: str) -> None:
    """Give the runs of an earlier daframe their descriptions, verdicts and colours. Those that a user set stay."""
    for run in reversed(list(store.search([experiment_id]))):
        has = run.data.tags
        if EXPERIMENT not in has or run.info.status == "RUNNING":
            continue
        # A job's colour is set at its start, so one that lacks it is from an earlier daframe.
        uncoloured = COLOUR not in has and "method" in run.data.params
        if uncoloured or DESCRIPTION not in has:
            tags = {COLOUR: view.colour(store, experiment_id, run.data.params["method"])} if uncoloured else {}
            with suppress(DaframeError):  # Its folder is gone, or on another machine.
                tags |= _described(run, store.folder(run))
            if new := {key: value for key, value in tags.items() if value and key not in has}:
                store.client.log_batch(run.info.run_id, tags=run_tags(new))


def add_report(store: Store, result: Result) -> None:
    """Tell the store of the report that has been drawn in a finished run's folder."""
    run_id, folder = str(result.run_id), Path(str(result.folder))
    if store.stage(run_id) != "active":
        return
    if not store.path:
        store.client.log_artifact(run_id, str(folder / folders.REPORT))
        if (folder / "figures").is_dir():
            store.client.log_artifacts(run_id, str(folder / "figures"), "figures")
    without = descriptions.of_run(result, run_id, has_report=False)[DESCRIPTION]
    if store.client.get_run(run_id).data.tags.get(DESCRIPTION) == without:  # Else the user has edited it.
        store.client.set_tag(run_id, DESCRIPTION, descriptions.of_run(result, run_id, has_report=True)[DESCRIPTION])


def _described(run: Run, folder: Path) -> dict[str, str]:
    error = run.data.tags.get(ERROR, "")
    if run.info.status == "KILLED":
        return {DESCRIPTION: INTERRUPTED}
    if CONFIG not in run.data.tags:
        return {DESCRIPTION: descriptions.of_sweep(folder, error), COLOUR: view.GREY}
    if run.info.status == "FAILED" and not folders.is_sealed(folder):
        return {DESCRIPTION: markdown.failure(error)}
    return descriptions.of_run(folders.read_result(folder), run.info.run_id, (folder / folders.REPORT).is_file())


def _longest(texts: Iterable[str]) -> str:
    return max(texts, key=len, default="")


def _varied(jobs: Sequence[Run]) -> list[str]:
    """The fewest parameters that tell the runs apart, the seed last. The method is always among them."""
    # `differences` knows a part's name by the config's key.
    longer = {kind: f"{kind}.name" for kind in registry.GROUPS}
    shorter = {key: kind for kind, key in longer.items()}
    settings = [{longer.get(key, key): value for key, value in sorted(run.data.params.items())} for run in jobs]
    keys = (shorter.get(key, key) for own in differences(settings) for key in own)
    return sorted(dict.fromkeys(["method", *keys]), key=lambda key: key == "seed")
