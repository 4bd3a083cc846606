"""A search by one of Hydra's sweepers, such as Optuna's. It sees the label-free validation score and nothing else."""

import logging
from collections.abc import Sequence
from typing import Any

from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from omegaconf import DictConfig, OmegaConf

from daframe import registry, tracking
from daframe.config import overrides
from daframe.config.composer import Composer
from daframe.config.hydra_internals import context_of
from daframe.config.overrides import Settings
from daframe.config.plan import Job
from daframe.config.resolution import resolve
from daframe.errors import DaframeError
from daframe.experiment.parts import is_oracle
from daframe.sweeps.jobs import Notify, Outcome
from daframe.sweeps.sweep import RunJobs, Sweep, sweeping

OBJECTIVE = "validation/score"


class Trials:
    """Stands in for the sweeper's launcher, and for its config loader."""

    def __init__(self, composer: Composer, fixed: Settings, searched: list[str], total: int) -> None:
        self.composer, self.fixed, self.searched, self.total = composer, fixed, searched, total
        self.run_jobs: RunJobs
        self.scores: list[tuple[float, Outcome]] = []

    def job(self, settings: Settings) -> Job:
        resolved = resolve(self.composer, self.fixed | settings)
        if resolved.refused:
            raise next(iter(resolved.refused.values()))
        config = resolved.config
        if is_oracle(config):
            raise DaframeError(
                "A search must not see target labels, and this method, matcher or validator is an oracle."
            )
        if (config["validator"] or {"name": "none"})["name"] == "none":
            raise DaframeError(
                f"A search optimises {OBJECTIVE}, and method={config['method']['name']} has no validator."
            )
        return Job.of(config, self.searched)

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
        return master_config

    def launch(self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int) -> list[JobReturn]:
        jobs = [self.job(overrides.split(lines)[0]) for lines in job_overrides]
        distinct = list({job.key: job for job in jobs}.values())
        outcomes = {outcome.job.key: outcome for outcome in self.run_jobs(distinct, self.total)}
        return [self._returned(outcomes[job.key]) for job in jobs]

    def _returned(self, outcome: Outcome) -> JobReturn:
        if outcome.error is not None or outcome.folder is None:
            return _job_return(JobStatus.FAILED, DaframeError(outcome.error))
        score = tracking.read_result(outcome.folder).metrics.get(OBJECTIVE)
        if score is None:
            raise DaframeError(f"The run {outcome.job.name} has no {OBJECTIVE} to optimise.")
        self.scores.append((score, outcome))
        return _job_return(JobStatus.COMPLETED, score)


def _job_return(status: JobStatus, value: object) -> JobReturn:
    returned = JobReturn(status=status)
    returned.return_value = value
    return returned


def run_search(composer: Composer, settings: Settings, master: DictConfig, notify: Notify) -> Sweep:
    options = master.hydra.sweeper
    if "Optuna" in options._target_:
        _adjust_optuna(options)
    given = {key: text for key, text in settings.items() if overrides.is_sweep(text)}
    fixed = {key: text for key, text in settings.items() if key not in given}
    # The preset's space is a default: it gives way to one on the command line.
    space = given or {str(k): str(text) for k, text in (options.get("params") or {}).items() if k not in fixed}
    if not space:
        raise DaframeError("A search needs a space, such as 'method.lam=tag(log,interval(0.01,10))'.")
    if unfair := [key for key in space if key.partition(".")[0] in ("seed", "dataset", "validator")]:
        raise DaframeError(
            f"A search can't choose {unfair[0]}: its scores compare only on the same data and validator."
        )
    options.params = OmegaConf.create({})
    trials = Trials(composer, fixed, list(space), options.get("n_trials", 0))
    examples = {key: overrides.examples(key, text) for key, text in space.items()}
    start = {key: texts[0] for key, texts in examples.items()}
    first = trials.job(start)
    for key in examples.keys() & set(registry.GROUPS):
        for text in examples[key]:
            trials.job(start | {key: text})  # An oracle among the choices is refused now, not at its turn.
    identity: Any = [first.key, first.code, space, OmegaConf.to_container(options)]

    with sweeping(first, f"search of {', '.join(space)}", identity, master, notify) as (sweep, trials.run_jobs):
        master.hydra.sweep.dir = str(sweep.folder).replace("${", "\\${")
        context = context_of(trials, master)
        sweeper = Plugins.instance().instantiate_sweeper(hydra_context=context, task_function=repr, config=master)
        # The sweepers of Hydra's makers wrap their implementation, which they import late.
        getattr(sweeper, "sweeper", sweeper).launcher = trials
        try:
            sweeper.sweep([f"{key}={text}" for key, text in space.items()])
        except ValueError:
            # Optuna has no best trial to write when all have failed, which the list of failures says better.
            if trials.scores or not sweep.failures():
                raise
    if trials.scores:
        score, best = max(trials.scores, key=lambda scored: scored[0])
        sweep.summary += f"\nBest {OBJECTIVE}: {score:.4f} with {best.job.name}\nIts run: {best.folder}"
    return sweep


def _adjust_optuna(options: DictConfig) -> None:
    import optuna

    optuna.logging.set_verbosity(logging.WARNING)
    if options.storage is not None:
        raise DaframeError(
            "Optuna's own storage doesn't work beside MLflow's libraries. Leave hydra.sweeper.storage null: "
            "the same command repeats the same trials, and skips the finished ones."
        )
    # Its defaults would look for the worst score, stop at the first failure and never repeat a search.
    options.direction, options.max_failure_rate = "maximize", 1.0
    if "seed" in options.sampler and options.sampler.seed is None:
        options.sampler.seed = 0
