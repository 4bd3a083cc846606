"""A run's `model/` as a standard MLflow model. It is written without MLflow, whose `log_model` takes seconds."""

import json
import uuid
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from platform import python_version
from typing import Any
from zipfile import ZipFile

import yaml

from daframe.experiment.model_file import MODEL_FILE, save_model
from daframe.experiment.result import Result
from daframe.files import write_text
from daframe.storage.archive import DOCUMENT
from daframe.tracking import signature
from daframe.tracking.folders import MLMODEL

#: The libraries that read a model's rows and compute its answers. Installing daframe brings the others.
PINNED = ("mlflow", "numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "lightgbm")
#: Each of daframe's extras, and how the name of a stored class that needs it starts.
EXTRAS = {"encoders": "plugin:encoder=pretrained", "skada": "import:skada"}
EXAMPLE, SERVING_EXAMPLE = "input_example.json", "serving_input_example.json"


def write(result: Result, folder: Path) -> None:
    """Write the model with its signature, an input example and its requirements."""
    # What `daframe predict` takes from the run, which a registered model may outlive.
    facts = {
        "decision": result.config.get("decision"),
        "averaging": result.texts.get("averaging", ""),
        "oracle": result.oracle,
    }
    save_model(result.predictor, folder)
    flavor = {
        "loader_module": "daframe.tracking.pyfunc",
        "python_version": python_version(),
        "env": _write_environment(folder),
    }
    model: dict[str, Any] = {
        "artifact_path": folder.name,
        "flavors": {"python_function": flavor},
        "metadata": {"daframe": facts},
        "mlflow_version": metadata.version("mlflow"),
        "model_uuid": uuid.uuid4().hex,
        "run_id": result.run_id,
        "utc_time_created": str(datetime.now(UTC).replace(tzinfo=None)),
    }
    inputs, outputs = signature.inputs(result), signature.outputs(result)
    model["signature"] = {"inputs": json.dumps(inputs) if inputs else None, "outputs": json.dumps(outputs)}
    if example := signature.example(result.predictor):
        model["saved_input_example_info"] = _write_example(example, folder)
    _write_yaml(folder / MLMODEL, model)


def _write_example(rows: dict[str, Any] | list[Any], folder: Path) -> dict[str, str]:
    if isinstance(rows, dict):
        request, kind = {"dataframe_split": rows}, {"type": "dataframe", "pandas_orient": "split"}
    else:
        request, kind = {"inputs": rows}, {"type": "ndarray"}  # type: ignore[dict-item]
    write_text(folder / EXAMPLE, json.dumps(rows))
    write_text(folder / SERVING_EXAMPLE, json.dumps(request))
    return {"artifact_path": EXAMPLE, "serving_input_path": SERVING_EXAMPLE, **kind}


def _write_environment(folder: Path) -> dict[str, str]:
    lines = [*(f"{name}=={metadata.version(name)}" for name in PINNED), _own_requirement(_extras(folder))]
    write_text(folder / "requirements.txt", "\n".join(lines) + "\n")
    python = {"python": python_version(), "build_dependencies": ["pip"], "dependencies": ["-r requirements.txt"]}
    _write_yaml(folder / "python_env.yaml", python)
    packages = [f"python={python_version()}", "pip", {"pip": [line for line in lines if not line.startswith("#")]}]
    _write_yaml(folder / "conda.yaml", {"name": "mlflow-env", "channels": ["conda-forge"], "dependencies": packages})
    return {"conda": "conda.yaml", "virtualenv": "python_env.yaml"}


def _extras(folder: Path) -> list[str]:
    with ZipFile(folder / MODEL_FILE) as archive:
        document = archive.read(DOCUMENT).decode()
    return [extra for extra, name in EXTRAS.items() if f'"{name}' in document]


def _own_requirement(extras: list[str]) -> str:
    """From where this daframe was installed (PEP 610). By its bare name, pip would take whatever PyPI has under it."""
    name = f"daframe[{','.join(extras)}]" if extras else "daframe"
    installed = metadata.distribution("daframe")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if not origin:
        return f"# Install {name} {installed.version} yourself: it isn't on PyPI."
    url = origin["url"]
    if repository := origin.get("vcs_info"):
        url = f"{repository['vcs']}+{url}@{repository['commit_id']}"
    if "subdirectory" in origin:
        url += f"#subdirectory={origin['subdirectory']}"
    return f"{name} @ {url}"


def _write_yaml(path: Path, content: dict[str, Any]) -> None:
    # MLflow reads these in the system's encoding, so they are kept to ASCII.
    write_text(path, yaml.safe_dump(content))
