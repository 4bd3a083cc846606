"""Saving and loading a model without pickle: opening a file runs no code from it."""

import inspect
import json
import zipfile
from importlib import import_module
from pathlib import Path

import numpy as np

from daframe import registry
from daframe.core.landmarks import is_precomputed
from daframe.errors import DaframeError
from daframe.experiment.predictor import Predictor
from daframe.methods import SimilarityMethod

FORMAT_VERSION = 1
MODEL_FILE = "model.skops"
FORMAT_FILE = "format.json"
PROBE_ROWS = 10

#: The packages whose classes a model is made of. Their functions are never trusted.
MODEL_PACKAGES = (
    *registry.KINDS.values(),
    "daframe.core",
    "daframe.diagnostics",
    "daframe.experiment",
    "daframe.preparation",
    "daframe.theory",
    "daframe.transfer",
)
#: Beyond what skops trusts itself: builtins, arrays and scikit-learn's estimators.
LIBRARY_TYPES = ("numpy.dtype", "scipy.sparse._csr.csr_matrix", "scipy.sparse._csr.csr_array")


def save_model(predictor: Predictor, folder: str | Path) -> None:
    """Write the model's two files into `folder`, which is created."""
    import skops.io

    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    skops.io.dump(predictor, folder / MODEL_FILE, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    (folder / FORMAT_FILE).write_text(json.dumps({"format": FORMAT_VERSION, "probe": _probe(predictor)}) + "\n")


def load_model(folder: str | Path) -> Predictor:
    """Open what `save_model` wrote.

    The file may hold daframe's model classes, classes from the modules of installed plugins, and the types that a
    plugin names, as dotted paths, in its class attribute `stored_types`. Any other type is refused.
    """
    import skops.io

    folder = Path(folder)
    try:
        header = json.loads((folder / FORMAT_FILE).read_text())
        if (version := header["format"]) > FORMAT_VERSION:
            raise DaframeError(f"The model in {folder} has format {version}, which needs a newer daframe.")
        content = (folder / MODEL_FILE).read_bytes()
        wanted = skops.io.get_untrusted_types(data=content)
        foreign = {name for name in wanted if name not in LIBRARY_TYPES and not _is_model_class(name)}
        if foreign and (refused := foreign - _plugin_types()):
            raise DaframeError(
                f"The model in {folder} holds {', '.join(sorted(refused))}, which daframe won't load. If a plugin made "
                "it, install the plugin (or run beside its plugins/ folder) and list other libraries' types in the "
                "plugin's `stored_types`."
            )
        predictor = skops.io.loads(content, trusted=wanted)
    except DaframeError:
        raise
    except (OSError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise DaframeError(f"{folder} holds no readable daframe model: {error}") from error
    if not isinstance(predictor, Predictor):
        raise DaframeError(f"{folder} holds a {type(predictor).__name__}, not a daframe model.")
    if foreign and not np.allclose(_probe(predictor), header["probe"], rtol=1e-4, atol=1e-6):
        raise DaframeError(
            f"{', '.join(sorted(foreign))} no longer computes what it did when the model in {folder} was fitted. "
            "Restore the plugin's earlier code, or fit again."
        )
    return predictor


def _probe(predictor: Predictor) -> list[list[float]]:
    """The model's values on a few of its landmarks. The file holds no code, so this is how an edited plugin shows."""
    if not isinstance(predictor.method, SimilarityMethod):
        return []
    model = predictor.method.model_
    if any(map(is_precomputed, model.space.similarities)):
        return []
    return model.decision(model.space.landmarks[:PROBE_ROWS]).tolist()


def _is_model_class(name: str) -> bool:
    module, _, attribute = name.rpartition(".")
    if ".".join(module.split(".")[:2]) not in MODEL_PACKAGES:
        return False
    try:
        found = getattr(import_module(module), attribute, None)
    except ModuleNotFoundError:
        return False
    # A module also holds whatever it imports, such as Path.
    return inspect.isclass(found) and found.__module__ == module


def _plugin_types() -> set[str]:
    trusted: set[str] = set()
    for plugin in (plugin for kind in registry.KINDS for plugin in registry.plugins(kind)):
        trusted.update(getattr(plugin.cls, "stored_types", ()))
        module = plugin.cls.__module__
        classes = inspect.getmembers(inspect.getmodule(plugin.cls), inspect.isclass)
        trusted.update(f"{module}.{cls.__name__}" for _, cls in classes if cls.__module__ == module)
    return trusted
