"""A request → its jobs, each with its config and its name. Every unknown name and key fails here, before any work."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from omegaconf import DictConfig

from daframe import registry
from daframe.config import overrides
from daframe.config.composer import Composer
from daframe.config.overrides import Settings
from daframe.config.request import Request, Verbatim
from daframe.config.resolution import Resolved, preset_of, resolve
from daframe.errors import DaframeError
from daframe.experiment.flat import as_overrides, run_name
from daframe.tracking import provenance


@dataclass(frozen=True)
class Job:
    """`key` and `code` are hashes of the config and of the code that will run it."""

    name: str
    config: dict[str, Any]
    key: str
    code: str

    @classmethod
    def of(cls, config: dict[str, Any], keys: Sequence[str]) -> "Job":
        name = run_name(config, keys) or run_name(config, ["method", "dataset"])
        return cls(name, config, provenance.config_digest(config), provenance.code_digest(config))


@dataclass(frozen=True)
class Plan:
    """`varied` lists the keys that tell the jobs apart, and `left_out` those that only some of the jobs take."""

    jobs: list[Job]
    varied: list[str]
    left_out: list[str]


def settings_of(request: Request) -> tuple[Settings, list[str]]:
    """daframe's own settings, and the lines that compose Hydra's node."""
    settings, hydra = overrides.split(request.overrides)
    if twice := settings.keys() & request.verbatim.keys():
        raise DaframeError(f"{min(twice)} is already set by the arguments of `daframe adapt`.")
    presets = overrides.choices({"experiment": settings.get("experiment", "null")})["experiment"]
    preset = [f"{group}='{name}'" for group, name in preset_of({"experiment": presets[0]}).items()]
    return request.verbatim | settings, [*preset, *hydra]


def is_search(master: DictConfig) -> bool:
    return not master.hydra.sweeper._target_.endswith(".BasicSweeper")


def make_plan(composer: Composer, settings: Settings, master: DictConfig) -> Plan:
    # Hydra's own way for a preset to declare a grid.
    grid = master.hydra.sweeper.get("params") if not is_search(master) else None
    given = overrides.choices({str(key): str(text) for key, text in (grid or {}).items()} | settings)
    rows = []
    for experiment in given.get("experiment", ["null"]):
        preset = composer.groups(preset_of({"experiment": experiment}))
        for row in overrides.expand(given | {"experiment": [experiment]}, preset["sweep"] or {}):
            rows += _each_pair(composer, row)
    if not rows:
        raise DaframeError("pairs=all leaves no job: the dataset has no pair with the given settings.")

    resolved = [resolve(composer, rows[0])]
    # One store and one experiment for all jobs, even if they are named after the time.
    place = {key: Verbatim(resolved[0].config[key]) for key in ("name", "output_dir")}
    if any(len({row.get(key) for row in rows}) > 1 for key in place):
        raise DaframeError("All jobs of a sweep share one name and one output_dir.")
    resolved += [resolve(composer, row | place) for row in rows[1:]]
    left_out = _check_refused(rows, resolved, settings)

    configs = list({provenance.config_digest(job.config): job.config for job in resolved}.values())
    keys = overrides.in_order(key for row in rows for key in row)
    flats = [as_overrides(config) for config in configs]
    varied = [key for key in keys if len({repr(flat[key]) for flat in flats if flat.get(key) is not None}) > 1]
    if len(configs) == 1:
        shown = [key for key in keys if key not in provenance.INCIDENTAL]
        return Plan([Job.of(configs[0], overrides.in_order(["method", "dataset", *shown]))], [], left_out)
    if len({run_name(config, varied) for config in configs}) < len(configs):
        # Mappings, null against a value, or several presets: the settings' own keys don't tell the jobs apart.
        every = overrides.in_order(key for flat in flats for key in flat)
        varied = [key for key in every if len({repr(flat[key]) for flat in flats if key in flat}) > 1]
    return Plan([Job.of(config, varied) for config in configs], varied, left_out)


def _each_pair(composer: Composer, row: Settings) -> list[Settings]:
    """`pairs=all` stands for the settings in the dataset's `tasks()`, as far as they agree with the row's own."""
    if "pairs" not in row:
        return [row]
    if row["pairs"] != "all":
        raise DaframeError(f"pairs can only be `all`, not {row['pairs']!r}. A dataset's own keys choose one pair.")
    row = {key: text for key, text in row.items() if key != "pairs"}
    spec = resolve(composer, row).config["dataset"]
    dataset = registry.make("dataset", spec)
    if not hasattr(dataset, "tasks"):
        raise DaframeError(f"pairs=all needs a benchmark with several pairs, and dataset={spec['name']} has one.")
    tasks = [task for task in dataset.tasks() if all(f"dataset.{k}" not in row or spec[k] == task[k] for k in task)]
    return [row | {f"dataset.{key}": overrides.text_of(value) for key, value in task.items()} for task in tasks]


def _check_refused(rows: list[Settings], resolved: list[Resolved], given: Settings) -> list[str]:
    """A setting that no job takes is an error, unless it is a preset's and the user has put in other parts."""
    taken = {key for row, job in zip(rows, resolved, strict=True) for key in row if key not in job.refused}
    refused = {key: error for job in reversed(resolved) for key, error in job.refused.items()}
    for key, error in refused.items():
        if key not in taken and (key in given or not given.keys() & set(registry.GROUPS)):
            raise error
    return [key for key in refused if key in given]
