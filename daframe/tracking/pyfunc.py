"""The stored model as `mlflow.pyfunc.load_model` sees it. Stored models name this module: it must stay here."""

from pathlib import Path
from platform import python_version
from typing import Any

from mlflow.models import Model

from daframe.experiment.model_file import load_model, save_model
from daframe.experiment.predictor import Predictor
from daframe.files import write_text


def save(predictor: Predictor, folder: Path, run_id: str) -> None:
    """MLflow's own `log_model` would spend seconds on guessing the requirements."""
    save_model(predictor, folder)
    model = Model(artifact_path=folder.name, run_id=run_id)
    model.add_flavor("python_function", loader_module=__name__, python_version=python_version())
    write_text(folder / "MLmodel", model.to_yaml())


class _Loaded:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor

    def get_raw_model(self) -> Predictor:
        return self.predictor

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        return self.predictor.predict(model_input)


def _load_pyfunc(path: str) -> _Loaded:
    return _Loaded(load_model(Path(path)))
