"""Saving and loading a model. Opening a file runs no code from it."""

import json
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from daframe import storage
from daframe.errors import DaframeError
from daframe.experiment.predictor import Predictor
from daframe.files import write_text
from daframe.storage.probe import Probe, format_1_probes, probes_of

FORMAT_VERSION = 2
MODEL_FILE = "model.zip"
FORMAT_FILE = "format.json"
FORMAT_1_FILE = "model.skops"

#: What building objects from the wrong values raises.
DAMAGE = (ArithmeticError, AttributeError, LookupError, MemoryError, RuntimeError, TypeError, ValueError)
UNREADABLE = (BadZipFile, EOFError, ImportError, OSError, zlib.error, *DAMAGE)


def save_model(predictor: Predictor, folder: str | Path) -> None:
    """Write the model's two files into `folder`, which is created. A model that couldn't be loaded is refused."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        storage.write({"predictor": predictor, "probes": probes_of(predictor.method)}, folder / MODEL_FILE)
    except DaframeError as error:
        raise DaframeError(f"The model can't be saved: {error}") from error
    write_text(folder / FORMAT_FILE, json.dumps({"format": FORMAT_VERSION}) + "\n")


def load_model(folder: str | Path) -> Predictor:
    """Open what `save_model` wrote, in this release or an earlier one.

    The file may hold daframe's model classes, scikit-learn's and LightGBM's estimators, classes from the modules of
    installed plugins, and the types that a plugin names, as dotted paths, in its class attribute `stored_types`. Any
    other type is refused, and so is a model whose plugins or libraries no longer compute what they did.

    Parameters
    ----------
    folder
        A run's `model` folder.

    Returns
    -------
    Predictor
    """
    folder = Path(folder)
    try:
        predictor, probes, foreign = _read(folder)
    except DaframeError as error:
        raise DaframeError(f"The model in {folder} can't be opened: {error}") from error
    except UNREADABLE as error:
        raise DaframeError(f"{folder} holds no readable daframe model: {error}") from error
    if not isinstance(predictor, Predictor):
        raise DaframeError(f"{folder} holds a {type(predictor).__name__}, not a daframe model.")
    if foreign and not all(probe.repeats() for probe in probes):
        suspects = " or ".join(sorted(f"{cls.__module__}.{cls.__name__}" for cls in foreign))
        raise DaframeError(
            f"{suspects} no longer computes what it did when the model in {folder} was fitted. Restore the plugin's "
            "earlier code or the library's earlier version, or fit again."
        )
    return predictor


def _read(folder: Path) -> tuple[Any, list[Probe], list[type]]:
    header = json.loads((folder / FORMAT_FILE).read_text())
    if header["format"] > FORMAT_VERSION:
        raise DaframeError(f"it has format {header['format']}, which needs a newer daframe.")
    if header["format"] == 1:
        from daframe.storage import format1

        predictor, foreign = format1.read(folder / FORMAT_1_FILE)
        return predictor, format_1_probes(predictor.method, header.get("probe", [])), foreign
    content, foreign = storage.read(folder / MODEL_FILE)
    return content["predictor"], content["probes"], foreign
