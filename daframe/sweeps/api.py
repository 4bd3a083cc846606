"""The command line as Python functions."""

from collections.abc import Sequence
from typing import Any

from hydra.types import RunMode

from daframe.config.composer import hydra_session
from daframe.config.overrides import words
from daframe.config.plan import is_search, make_plan, settings_of
from daframe.config.request import Request
from daframe.errors import DaframeError
from daframe.experiment.result import Result
from daframe.sweeps.jobs import Notify, run_alone, silent
from daframe.sweeps.search import run_search
from daframe.sweeps.sweep import Sweep, run_grid


def run(overrides: str | Sequence[str] = (), config_dir: str | None = None) -> Result:
    """Run and track one experiment, as `daframe OVERRIDES` does.

    Parameters
    ----------
    overrides
        Such as `["method=sf", "dataset.angle=40"]`, or the same in one string.
    config_dir
        A folder with presets in `experiment/`.

    Returns
    -------
    Result
        With its `predictions`, `predictor`, `run_id` and `folder`.

    Examples
    --------
    >>> import daframe
    >>> result = daframe.run(["method=source_only", "dataset=gaussians", "dataset.angle=10"])
    >>> result.metrics["accuracy/target"] > 0.95
    True
    """
    result = execute(_request(overrides, False, config_dir), silent, presets_sweep=False)
    assert isinstance(result, Result)
    return result


def sweep(overrides: str | Sequence[str], config_dir: str | None = None) -> list[Result]:
    """Run and track a sweep, as `daframe -m OVERRIDES` does.

    Parameters
    ----------
    overrides, config_dir
        As for `run`. Commas separate the values to sweep.

    Returns
    -------
    list of Result
        One a job, also for those that were skipped as finished.

    Raises
    ------
    DaframeError
        If any job failed, once all have ended.

    Examples
    --------
    >>> import daframe
    >>> results = daframe.sweep("method=source_only dataset.angle=0,60 diagnostics=false n_jobs=1")
    >>> [result.config["dataset"]["angle"] for result in results]
    [0.0, 60.0]
    """
    done = execute(_request(overrides, True, config_dir), silent)
    assert isinstance(done, Sweep)
    if done.failures():
        raise DaframeError(done.failures())
    return done.results


def execute(request: Request, notify: Notify, presets_sweep: bool = True) -> Result | Sweep:
    """With `presets_sweep`, a preset that declares a sweep runs it without `-m`."""
    settings, hydra_lines = settings_of(request)
    with hydra_session(request.config_dir) as composer:
        master = composer.with_hydra(hydra_lines)
        if presets_sweep and is_search(master):
            return run_search(composer, settings, master, notify)
        plan = make_plan(composer, settings, master)
        if request.multirun or (presets_sweep and (master.sweep or master.hydra.mode == RunMode.MULTIRUN)):
            return run_grid(plan, master, notify)
    if len(plan.jobs) > 1 or plan.left_out:
        raise DaframeError(
            f"Several values of {', '.join(plan.varied or plan.left_out)} make a sweep: add -m, or call daframe.sweep. "
            "For a list write [a,b], and for text with a comma \"'a,b'\"."
        )
    return run_alone(plan.jobs[0], request)


def configs_of(request: Request) -> list[dict[str, Any]]:
    """The resolved config of each job that the request would run."""
    settings, hydra_lines = settings_of(request)
    with hydra_session(request.config_dir) as composer:
        return [job.config for job in make_plan(composer, settings, composer.with_hydra(hydra_lines)).jobs]


def _request(overrides: str | Sequence[str], multirun: bool, config_dir: str | None) -> Request:
    lines = words(overrides) if isinstance(overrides, str) else list(overrides)
    return Request(lines, multirun=multirun, config_dir=config_dir)
