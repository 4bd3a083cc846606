"""A file holds no code, so an edited plugin or a changed library shows only in what the model computes."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from daframe.arrays import Array, Matrix, dense
from daframe.core import SparseModel
from daframe.core.landmarks import is_precomputed
from daframe.encoders import Encoder
from daframe.methods import Method
from daframe.preparation.limits import MAX_COLUMNS
from daframe.storage import names
from daframe.storage.document import objects_in
from daframe.stored import stored
from daframe.task import Prepared

ROWS = 10
VALUES_IN_A_ROW = 200
TEXTS = ("The first one was good, and it is still in use.", "Not what I ordered: 2 of 3 parts were BROKEN!")


@dataclass(frozen=True, kw_only=True)
class Probe(ABC):
    """A part of a model, and what it computed for a few inputs when it was saved."""

    expected: Matrix = field(default_factory=lambda: np.zeros(0))
    #: The difference that rounding may make, as a share of the largest value.
    tolerance: ClassVar[float] = 1e-4

    @abstractmethod
    def _compute(self) -> Matrix: ...

    def values(self) -> Matrix | None:
        """None if the part doesn't take these inputs."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                return self._compute().astype(np.float64)
            except Exception:  # A plugin's code may raise anything.
                return None

    def repeats(self) -> bool:
        found = self.values()
        if found is None or found.shape != self.expected.shape:
            return False
        found, expected = dense(found), dense(self.expected)
        largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
        return np.allclose(found, expected, rtol=0, atol=self.tolerance * largest + 1e-6, equal_nan=True)


@stored("method_probe")
@dataclass(frozen=True)
class MethodProbe(Probe):
    """A method's decision values for made-up rows, to which its learners contribute."""

    method: Method
    numbers: Matrix
    native: Matrix

    def _compute(self) -> Array:
        # Not every method takes sparse rows, but one that was fitted on more columns than this must.
        numbers, native = (dense(X) if X.shape[1] <= MAX_COLUMNS else X for X in (self.numbers, self.native))
        return self.method.decision_function(Prepared(numbers, native))


@stored("landmark_probe")
@dataclass(frozen=True)
class LandmarkProbe(Probe):
    """A sparse model's values at its own landmarks: far from those, any similarity may give 0."""

    model: SparseModel

    def _compute(self) -> Array:
        return self.model.decision(self.model.space.landmarks[:ROWS])


@stored("encoder_probe")
@dataclass(frozen=True)
class EncoderProbe(Probe):
    """An encoder's output for two sentences or a made-up image."""

    encoder: Encoder
    kind: str
    #: A network may compute in half precision, which differs between processors.
    tolerance: ClassVar[float] = 0.05

    def _compute(self) -> Matrix:
        if self.kind == "text":
            return self.encoder.transform(list(TEXTS))
        from PIL import Image

        with TemporaryDirectory() as folder:
            path = Path(folder, "probe.png")
            Image.fromarray((np.arange(64 * 64 * 3) % 251).astype(np.uint8).reshape(64, 64, 3)).save(path)
            return self.encoder.transform([str(path)])


def probes_of(method: Method) -> list[Probe]:
    """The probes that a fitted method's parts take and repeat. A part with random answers has none."""
    probes = []
    for candidate in _candidates(method):
        values = candidate.values()
        if values is not None and (probe := replace(candidate, expected=values)).repeats():
            probes.append(probe)
    return probes


def format_1_probes(method: Method, values: list[Any]) -> list[Probe]:
    """Format 1 has values only for the landmarks of a similarity method."""
    return [LandmarkProbe(vars(method)["model_"], expected=np.array(values))] if values else []


def _candidates(method: Method) -> list[Probe]:
    preparation = getattr(method, "preprocessor_", None)
    layout = getattr(preparation, "native_layout_", None)
    numbers = _made_up_rows(getattr(method, "n_prepared_features_", 1))
    native = numbers if layout is None else _made_up_rows(len(layout.kinds), whole=layout.of_kind("category"))
    candidates: list[Probe] = [MethodProbe(method, numbers, native)]
    model = vars(method).get("model_")
    if isinstance(model, SparseModel) and not any(map(is_precomputed, model.space.similarities)):
        candidates.append(LandmarkProbe(model))
    for part in objects_in(preparation):
        if isinstance(part, Encoder) and names.is_foreign(type(part)):
            candidates += [EncoderProbe(part, kind) for kind in part.takes]
    return candidates


def _made_up_rows(width: int, whole: Array | None = None) -> Matrix:
    """Sparse rows of values between 0 and 1, which in the columns of the mask `whole` are 0 or 1."""
    rng, count = np.random.default_rng(0), min(width, VALUES_IN_A_ROW)
    columns = np.concatenate([np.sort(rng.choice(width, count, replace=False)) for _ in range(ROWS)])
    values = rng.random(len(columns))
    if whole is not None:
        values = np.where(whole[columns], values.round(), values)
    return sparse.csr_matrix((values, columns, count * np.arange(ROWS + 1)), shape=(ROWS, width))
