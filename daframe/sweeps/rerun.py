"""Repeating a stored run with today's code. Plugins are found as for any run, and never in the record."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from daframe import registry, tracking
from daframe.assessment import logged
from daframe.config.plan import Job
from daframe.datasets.benchmark import Benchmark
from daframe.errors import DaframeError
from daframe.experiment import assessed, runner
from daframe.experiment.result import Result
from daframe.files import shortest
from daframe.sweeps.jobs import record_alone
from daframe.tracking import folders, run_record

#: Ends the name of the experiment that reruns go to, where they replace no run of a paper's tables.
SUFFIX = "-rerun"
#: The settings of built-in parts that are paths even without a suffix. Elsewhere, such a text may be a column's name.
_PATH_KEYS = ("source", "target", "test", "labelled", "file", "model")


@dataclass(frozen=True)
class Repeat:
    """A run that is ready to be done again: its data is read. An assessment's `digests` come only with its result."""

    config: dict[str, Any]
    digests: dict[str, str] | None
    work: Callable[[], Result]

    def run(self, original: Result) -> Result:
        name = f"rerun of {str(original.run_id)[: folders.ID_LENGTH]}"
        return record_alone(replace(Job.of(self.config, []), name=name), lambda folder: self.work())


def config_to_repeat(folder: Path, output_dir: str, name: str | None) -> dict[str, Any]:
    """The run's config, with paths that lead to its files from the present working folder."""
    try:
        # result.json has the config too, but with the keys of mappings, such as classes, turned into text.
        config = yaml.safe_load((folder / "config.yaml").read_text(encoding="utf-8"))
        dataset = config["dataset"]["name"]
    except (yaml.YAMLError, KeyError, TypeError) as error:
        raise DaframeError(f"{folder / 'config.yaml'} is damaged, so the run can't be repeated.") from error
    plugin = next((plugin for plugin in registry.plugins("dataset") if plugin.name == dataset), None)
    is_benchmark = plugin is not None and issubclass(plugin.cls, Benchmark)
    if plugin and is_benchmark and "resample" in plugin.keys:
        config["dataset"].setdefault("resample", 1.0)  # Before there was this setting, every seed had all rows.
    finder = _FileFinder(_working_folders(folder, config), run_record.read(folder).get("working_folder"))
    for part in config.keys() & {*registry.GROUPS, "labels"}:
        # A benchmark's source and target are names of domains, and any setting of a user's dataset may be a path.
        if part != "dataset" or not is_benchmark:
            any_key = part == "dataset" and plugin is not None and not plugin.built_in
            config[part] = finder.located(config[part], part, any_key)
    root = folder.parent.parent
    if not (root / folders.DATABASE).is_file():  # The run's folder was copied on its own, or its store is a server.
        root = tracking.output_root(output_dir)
    return config | {"name": name or config["name"].removesuffix(SUFFIX) + SUFFIX, "output_dir": str(shortest(root))}


def _working_folders(folder: Path, config: Mapping[str, Any]) -> list[Path]:
    """Where the run's relative paths may start, the likeliest first."""
    root, record = folder.parent.parent, run_record.read(folder)
    if record:
        places = [root / record["working_folder_from_outputs"], Path(record["working_folder"])]
    else:
        # Without a record, a relative output_dir still tells how far below the working folder the run lies.
        depth = len(Path(config["output_dir"]).parts)
        places = [] if Path(config["output_dir"]).is_absolute() else [root.joinpath(*[".."] * depth)]
    return [place.resolve() for place in (*places, Path.cwd())]


@dataclass(frozen=True)
class _FileFinder:
    """Looks for a run's files in these `places`. `started_in` is the working folder that the run had then."""

    places: list[Path]
    started_in: str | None

    def located(self, value: Any, key: str, any_key: bool) -> Any:
        """The setting, with each text that names a file as a path that leads to it from here."""
        if isinstance(value, dict):
            return {name: self.located(item, name, any_key) for name, item in value.items()}
        if isinstance(value, list):
            return [self.located(item, key, any_key) for item in value]
        if isinstance(value, str) and value and key != "name" and (any_key or key in _PATH_KEYS or Path(value).suffix):
            return self._found(value)
        return value

    def _found(self, text: str) -> str:
        path = Path(text)
        if self.started_in and path.is_relative_to(self.started_in) and not _exists(path):  # The project has moved.
            path = path.relative_to(self.started_in)
        found = next((place / path for place in self.places if _exists(place / path)), None)
        return text if found in (None, Path.cwd() / text) else str(found)


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (unlike Path's, this test answers for any text, however long)


def prepare(config: dict[str, Any]) -> Repeat:
    """Check the config and read the data, as the command that made the run did."""
    if config["method"]["name"] == assessed.METHOD and config["dataset"]["name"] == "logged":
        data, model = logged.load(config)
        return Repeat(config, None, partial(assessed.run, config, data, model))
    data = runner.load(config)
    return Repeat(config, data.digests(), partial(runner.run, config, data))
