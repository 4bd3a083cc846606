"""Lines on what differs between a stored run and today: its code, versions, data and results."""

import difflib
import math
import platform
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from daframe import registry, tracking
from daframe.errors import DaframeError
from daframe.experiment.result import Result
from daframe.files import shortest
from daframe.tracking import data_files, folders, libraries, provenance, run_record
from daframe.tracking.tags import PLUGIN

#: Another processor or number of threads adds in another order, which moves the last digits.
TOLERANCE = 1e-6
MAX_METRICS = 10


def in_code(folder: Path, config: Mapping[str, Any]) -> list[str]:
    """Of daframe and of the plugins, with a diff of each recorded file that has changed."""
    record, lines = run_record.read(folder), []
    if not record:
        lines.append("The run was stored by an earlier daframe, which kept no record of source files.")
    elif record["daframe_source"] != provenance.own_source_digest():
        lines.append("daframe's own source has changed.")
    edits = _edits(folder, config) if record else []
    if not edits:  # Installed plugins, and those of a run without a record, have only a hash.
        now, then = provenance.plugin_versions(config), folders.manifest(folder).get("tags", {})
        edits = [
            f"The plugin {version.rpartition('@')[0]} has changed."
            for kind, version in now.items()
            if then.get(PLUGIN + kind, version) != version
        ]
    return lines + edits + _new_settings(config)


def _edits(folder: Path, config: Mapping[str, Any]) -> list[str]:
    then, now = run_record.recorded_sources(folder), run_record.plugin_sources(config)
    lines = []
    for name in sorted(then.keys() | now.keys()):
        if name in then and name in now:
            old, new = (source[name].decode(errors="replace").splitlines() for source in (then, now))
            if then[name] != now[name]:
                lines.append(f"{name} has changed{' in its line ends or encoding.' if old == new else ':'}")
                lines += difflib.unified_diff(old, new, f"{name} (recorded)", f"{name} (now)", lineterm="")
        # A file that has only moved is the same code.
        elif name in then and then[name] not in now.values():
            lines.append(f"{name} is not in use here. Its copy is {shortest(folder / run_record.SOURCE / name)}.")
        elif name in now and now[name] not in then.values():
            lines.append(f"{name} is new.")
    return lines


def _new_settings(config: Mapping[str, Any]) -> list[str]:
    """The settings that parts have gained since the run. One whose default is an object was never in the config."""
    new = [
        f"{kind}.{key}"
        for kind in registry.GROUPS
        for plugin in registry.plugins(kind)
        if plugin.name == (config.get(kind) or {}).get("name")
        for key in plugin.keys
        if key not in config[kind] and isinstance(plugin.parameters[key], str | int | float)
    ]
    return [f"New settings take their defaults: {', '.join(new)}."] if new else []


def in_versions(folder: Path) -> list[str]:
    """Of Python, and of each library that the run had imported."""
    then = run_record.read(folder).get("versions") or _tagged_versions(folder)
    if not then:
        return ["Not known: they are in the store that holds the run, which was not found."]
    now = libraries.installed() | {"python": platform.python_version()}
    return [f"{name} {old} → {now.get(name, 'not installed')}" for name, old in then.items() if now.get(name) != old]


def _tagged_versions(folder: Path) -> dict[str, str]:
    """A run without a record has the main libraries' versions among its tags."""
    with suppress(DaframeError):
        store = tracking.open_store(folder.parent.parent, create=False)
        try:
            tags = store.client.get_run(folders.manifest(folder)["run_id"]).data.tags
        finally:
            store.disconnect()
        return {key.removeprefix("version."): tags[key] for key in sorted(tags) if key.startswith("version.")}
    return {}


def in_data(original: Result, config: Mapping[str, Any], digests: dict[str, str] | None) -> list[str]:
    """Of the files' bytes, and of the rows that were read from them if there are `digests`."""
    hashes = folders.manifest(Path(str(original.folder))).get("files") or {}
    edited = [
        path for path in dict.fromkeys(data_files.named_in(config)) if data_files.content(path) not in hashes.values()
    ]
    lines = [f"{shortest(path)} has changed." for path in edited] if hashes else []
    if digests is None:
        return lines
    parts = [part for part in original.digests | digests if original.digests.get(part) != digests.get(part)]
    if not parts:
        return [*lines, "The rows of both domains are the same."] if lines else []
    lines.append(f"The {' and '.join(parts)} rows differ.")
    if not (hashes and edited):
        lines.append("The data has changed, or this code and these versions read it in another way.")
    return lines


def in_results(original: Result, repeated: Result) -> list[str]:
    """Of the predictions and of every metric but the times."""
    then, now = ({k: v for k, v in run.metrics.items() if not k.startswith("seconds/")} for run in (original, repeated))
    shared = [name for name in then if name in now]
    moved = [name for name in shared if not math.isclose(then[name], now[name], rel_tol=TOLERANCE, abs_tol=TOLERANCE)]
    lines = _in_predictions(*(Path(str(run.folder), "predictions.csv") for run in (original, repeated)))
    if moved:
        lines.append(f"{len(moved)} of {len(shared)} metrics differ:")
        lines += [f"  {name} {then[name]:.7g} → {now[name]:.7g}" for name in moved[:MAX_METRICS]]
        lines += ["  …"] if len(moved) > MAX_METRICS else []
    if lost := [name for name in then if name not in now]:
        lines.append(f"No longer measured: {', '.join(lost)}.")
    return lines


def _in_predictions(*files: Path) -> list[str]:
    if not all(file.is_file() for file in files):
        return []
    then, now = (pd.read_csv(file, dtype={"prediction": str}, keep_default_na=False) for file in files)
    if len(then) != len(now):
        return [f"There are {len(now):,} predictions, and there were {len(then):,}."]
    lines = []
    if changed := (then["prediction"] != now["prediction"]).sum():
        lines.append(f"{changed:,} of {len(now):,} predictions differ.")
    columns = [name for name in then if name.startswith("probability") and name in now]
    old, new = (table[columns].apply(pd.to_numeric, errors="coerce").fillna(0).to_numpy() for table in (then, now))
    # The files' six decimals can round two close values apart.
    if (gap := np.abs(old - new).max(initial=0)) > 2 * TOLERANCE:
        lines.append(f"Probabilities differ by up to {gap:.2g}.")
    return lines
