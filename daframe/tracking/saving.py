"""A Result → its run folder, sealed. MLflow has no part in this, so its failure loses nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from daframe.errors import DaframeError
from daframe.tracking import folders
from daframe.tracking.tags import DATA, PLUGIN

if TYPE_CHECKING:
    from daframe.experiment.result import Result

NO_MODEL = "This run assessed a model that was fitted elsewhere, so it has none to predict with."


@dataclass(frozen=True)
class Place:
    """A run's id and folder, and the server that knows it, unless its store is a file."""

    id: str
    folder: Path
    server: str | None


def save(result: "Result", place: Place, files: dict[str, str], shown: Mapping[str, str]) -> None:
    """Write the Result and seal the folder, which no later error undoes.

    `files` are from `data_files`, and `shown` are the tags that MLflow's interface shows, such as the description.
    """
    from daframe.tracking import provenance, run_record

    result.run_id, result.folder = place.id, str(place.folder)
    no_model: str | None = NO_MODEL
    if result.predictor is not None and (no_model := _save_model(result, place)):
        result.notes.append(no_model)
    folders.write_result(result, place.folder)
    tags = {DATA: provenance.data_digest(result.config, result.digests), "oracle": str(result.oracle).lower(), **shown}
    tags |= {PLUGIN + kind: version for kind, version in provenance.plugin_versions(result.config).items()}
    tags |= run_record.write(result.config, place.folder, place.folder.parent.parent)
    folders.seal(result, place.folder, {"files": files, "tags": tags, "server": place.server, "no_model": no_model})


def _save_model(result: "Result", place: Place) -> str | None:
    """Why the model can't be saved, if so. The run's predictions and scores are worth keeping without it."""
    from daframe.tracking import model_folder

    try:
        model_folder.write(result, place.folder / folders.MODEL)
    except DaframeError as error:
        return f"This run's model is not saved, so it can't predict new rows. {error}"
    return None
