"""Which run `latest` means, and what the user should know about that choice."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from daframe.errors import DaframeError
from daframe.files import write_text
from daframe.tracking import data_files, folders, liveness
from daframe.tracking.states import States
from daframe.tracking.tags import CONFIG, ERROR, EXPERIMENT

#: In the output folder: when and why a run last failed before it had started, which leaves nothing in the store.
REFUSAL = ".refusal.json"
_DELETED, _ORACLE, _RESTORED = "deleted in MLflow", "of an oracle", "on a data file that has since been restored"
_ASSESSMENT = "of `daframe assess`"


@dataclass(frozen=True)
class Choice:
    folder: Path
    notes: list[str]


def note_refusal(root: Path, error: str) -> None:
    """Without an output folder there is no earlier model to mistake for this run's."""
    with suppress(OSError):
        write_text(root / REFUSAL, json.dumps({"time": datetime.now(UTC).isoformat(), "error": error}))


def choose(root: Path, stores: Sequence[States], oracles: bool) -> Choice:
    """The run in the output folder that was last finished, or reused by a sweep, and that still stands."""
    found = [(folder, folders.manifest(folder)) for folder in root.glob("*/*") if folders.is_sealed(folder)]
    found.sort(key=lambda run: _last_used(run[1]), reverse=True)
    passed_over: Counter[str] = Counter()
    for index, (folder, manifest) in enumerate(found):
        changed = _changed_files(root, manifest)
        if any(_is_deleted(store, manifest) for store in stores):
            passed_over[_DELETED] += 1
        elif not oracles and folders.read_result(folder).oracle:
            passed_over[_ORACLE] += 1
        elif not oracles and "assessed" in folders.read_result(folder).texts:
            passed_over[_ASSESSMENT] += 1
        elif any(changed.items() & earlier.get("files", {}).items() for _, earlier in found[index + 1 :]):
            passed_over[_RESTORED] += 1
        else:
            notes = [f"Later runs were passed over: {_tally(passed_over)}."] if passed_over else []
            notes += [f"{Path(path).name} has changed since this run." for path in changed]
            return Choice(folder, notes + _later_failure(root, stores, _last_used(manifest)))
    if passed_over:
        raise DaframeError(
            f"No run in {root} can be taken as `latest`: {_tally(passed_over)}. Name one by its id or its folder."
        )
    raise DaframeError(f"There is no finished run in {root}.")


def _last_used(manifest: dict[str, Any]) -> datetime:
    return datetime.fromisoformat(manifest.get("reused", manifest["finished"]))


def _tally(reasons: Counter[str]) -> str:
    return ", ".join(f"{count} {reason}" for reason, count in reasons.items())


def _changed_files(root: Path, manifest: dict[str, Any]) -> dict[str, str]:
    """Today's hash of each file that is still there, but isn't as the run read it."""
    then = manifest.get("files", {})
    now = {path: data_files.content(root / path) for path in then}
    return {path: content for path, content in now.items() if content and content != then[path]}


def _is_deleted(store: States, manifest: dict[str, Any]) -> bool:
    if stage := store.stage(manifest["run_id"]):
        return stage == "deleted"
    # `mlflow gc` removes a run from its server, but not our copy. A run of another store was never there.
    return manifest.get("server") == str(store)


def _later_failure(root: Path, stores: Sequence[States], since: datetime) -> list[str]:
    failures = [failure for store in stores for failure in _failures(root, store, since)]
    with suppress(FileNotFoundError):
        refusal = json.loads((root / REFUSAL).read_text(encoding="utf-8"))
        if (time := datetime.fromisoformat(refusal["time"])) > since:
            failures.append((time, refusal["error"]))
    return [f"A later run failed, so this model is an earlier one: {max(failures)[1]}"] if failures else []


def _failures(root: Path, store: States, since: datetime) -> Iterator[tuple[datetime, str]]:
    """When and why each job failed that was started from this output folder since then."""
    for run in store.unfinished(since):
        if CONFIG not in run.tags or (run.status == "RUNNING" and not liveness.is_dead(run.tags)):
            continue
        folder = root / folders.location(run.tags[EXPERIMENT], run.id, run.started)
        if folder.is_dir() and not folders.is_sealed(folder):
            started = datetime.fromtimestamp(run.started / 1000, UTC)
            yield started, f"{run.name}: {run.tags.get(ERROR) or 'it was interrupted.'}"
