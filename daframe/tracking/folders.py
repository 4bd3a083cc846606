"""Run folders: `<output_dir>/<experiment>/<start time>_<first characters of the run id>/`."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import yaml

from daframe.errors import DaframeError
from daframe.files import write_text

if TYPE_CHECKING:
    from daframe.experiment.result import Result

#: Of the folder's layout and of the tags in the store. Raise it, and keep reading the old one, when either changes
#: in a way that earlier releases can't read.
FORMAT_VERSION = 1
DATABASE = "mlflow.db"
MANIFEST = "run.json"
MODEL, MLMODEL = "model", "MLmodel"
#: In the output folder. No experiment's folder has a dot in its name.
LOGGED_MODELS = "mlflow.models"
REPORT = "report.html"
TO_LABEL = "to_label.csv"
ID_LENGTH = 8
_MODEL_FILES_OF_0_1 = (MLMODEL, "format.json", "model.skops")
_FIGURE_DATA = ("boundary", "projection", "shift_histograms")


def slug(name: str) -> str:
    """A name as one harmless part of a path."""
    return re.sub(r"[^\w-]+", "_", name)[:60] or "_"


def database_of(root: Path, uri: str | None) -> Path | None:
    """The SQLite file that this tracking URI names, or without one the output folder's. None for a server."""
    if uri is None:
        return root / DATABASE
    return Path(unquote(uri.removeprefix("sqlite:///"))).resolve() if uri.startswith("sqlite:///") else None


def location(experiment: str, run_id: str, started_ms: int) -> Path:
    """A run's folder, relative to the output folder."""
    started = datetime.fromtimestamp(started_ms / 1000, UTC)
    return Path(slug(experiment), f"{started:%Y-%m-%d_%H-%M-%S}_{run_id[:ID_LENGTH]}")


def write_config(config: dict[str, Any], folder: Path) -> None:
    write_text(folder / "config.yaml", yaml.safe_dump(config, sort_keys=False, allow_unicode=True))


def write_result(result: "Result", folder: Path) -> None:
    """The Result's own file, and its predictions and tables as CSV, which the MLflow UI previews."""
    from daframe.datasets.writing import write_csv

    write_text(folder / "result.json", result.to_json())
    if result.predictions is not None:
        write_csv(result.predictions, folder / "predictions.csv")
    for name, table in result.tables.items():
        if name == "to_label":  # The user fills this one in.
            write_csv(table, folder / TO_LABEL)
        elif name not in _FIGURE_DATA:
            (folder / "tables").mkdir(exist_ok=True)
            write_csv(table, folder / "tables" / f"{slug(name)}.csv")


def seal(result: "Result", folder: Path, facts: dict[str, Any]) -> None:
    """Write the two files that only a finished run has. `facts` are further entries of the manifest."""
    write_text(folder / "metrics.json", json.dumps(result.metrics, indent=1))
    content = {"format": FORMAT_VERSION, "run_id": result.run_id, "experiment": result.config["name"]}
    _write_manifest(folder, content | {"finished": _now()} | facts)


def mark_reused(folder: Path) -> None:
    _write_manifest(folder, manifest(folder) | {"reused": _now()})


def _write_manifest(folder: Path, content: dict[str, Any]) -> None:
    write_text(folder / MANIFEST, json.dumps(content, indent=1))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def unseal(folder: Path) -> None:
    for name in (MANIFEST, "metrics.json"):
        (folder / name).unlink(missing_ok=True)


def is_sealed(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and (folder / "result.json").is_file()


def is_whole(folder: Path) -> bool:
    """Sealed, and no half download. daframe 0.1 left those in place, seal and all."""
    if not is_sealed(folder):
        return False
    sealed_by_0_1 = "files" not in manifest(folder)
    return not sealed_by_0_1 or all((folder / MODEL / name).is_file() for name in _MODEL_FILES_OF_0_1)


def model_of(folder: Path) -> Path:
    if why := manifest(folder).get("no_model"):
        raise DaframeError(why)
    return folder / MODEL


def mlmodel(model: Path) -> dict[str, Any]:
    """What MLflow knows of the model in this folder."""
    return yaml.safe_load((model / MLMODEL).read_text(encoding="utf-8"))


def move_download(download: Path, folder: Path) -> None:
    """Move a complete download into the run's folder, the seal last. Labels that the user has filled in stay."""
    files = [path.relative_to(download) for path in download.rglob("*") if path.is_file()]
    for name in sorted(files, key=lambda name: name == Path(MANIFEST)):
        if name != Path(TO_LABEL) or not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (download / name).replace(folder / name)


def require_format(version: int, what: object) -> None:
    if version > FORMAT_VERSION:
        raise DaframeError(f"{what} has format {version}, which needs a newer daframe.")


def manifest(folder: Path) -> dict[str, Any]:
    try:
        content = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        version = content["format"]
    except (OSError, ValueError, KeyError) as error:
        raise DaframeError(f"{folder} is not the folder of a finished run: {MANIFEST} can't be read.") from error
    require_format(version, folder)
    return content


def read_result(folder: str | Path) -> "Result":
    """The Result in a run folder, without its predictions and predictor."""
    from daframe.experiment.result import Result

    folder = Path(folder)
    run_id = manifest(folder)["run_id"]
    result = Result.from_json((folder / "result.json").read_text(encoding="utf-8"))
    result.run_id, result.folder = run_id, str(folder)
    return result


def is_id(run: str) -> bool:
    """Whether this may be a run's id, or enough of its first characters."""
    return re.fullmatch(r"[0-9a-f]{4,32}", run) is not None


def find(run: str, root: Path) -> Path | None:
    """The finished run's folder, given as such or by the run's id, if it is on this disk."""
    if is_sealed(given := Path(run).expanduser()):
        manifest(given)
        return given.resolve()
    if not is_id(run):
        return None
    named = (path for path in root.glob(f"*/*_{run[:ID_LENGTH]}*") if is_sealed(path))
    found = sorted(path for path in named if manifest(path)["run_id"].startswith(run))
    if len(found) > 1:
        raise DaframeError(f"Several run ids start with {run}: {', '.join(path.name for path in found)}.")
    return found[0] if found else None
