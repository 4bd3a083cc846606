"""The encoder: which model a column gets, and the record of it."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import numpy as np

from daframe.arrays import Array
from daframe.encoders.base import Encoder, Values
from daframe.encoders.cache import STEP_IMAGES, Encoding, encode_once
from daframe.encoders.images import file_digest, none_readable, open_image
from daframe.encoders.pretrained.hub import ModelFiles, locate
from daframe.encoders.pretrained.language import is_english
from daframe.encoders.pretrained.pictures import ImageNetwork
from daframe.encoders.pretrained.texts import TextNetwork
from daframe.errors import DaframeError, unknown
from daframe.registry import register
from daframe.settings import require_count

#: The default models, each at a fixed commit, so that results don't change when its publisher changes it.
DEFAULTS = {
    "english": ("intfloat/e5-small-v2", "ffb93f3bd4047442299a41ebb6fa998a38507c52"),
    "multilingual": (
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ),
    "image": ("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"),
}
PRECISIONS = ("auto", "float32", "bfloat16")
#: The libraries of the extra `encoders`. By its own name, pip might look for daframe on PyPI, where it isn't.
INSTALL = 'pip install "huggingface-hub>=2.9" "torch>=2.13" "transformers>=5.27"'
#: Saved models depend on how inputs are cut and pooled. Another way needs a new setting and a new version here.
VERSION = 1
#: About how much text is encoded between two updates of the progress and of the cache.
STEP_CHARACTERS = 100_000


def is_installed() -> bool:
    """Whether the extra `encoders` is there. This imports none of it."""
    return all(map(find_spec, ("torch", "transformers")))


@register("encoder", "pretrained")
class Pretrained(Encoder):
    """Embeddings of texts or images by a pretrained network, as rows of length 1. It needs the extra `encoders`.

    Parameters
    ----------
    model
        A Hugging Face name, a local folder, `english` or `multilingual`. By default a small model that suits the
        column: for English, for other languages or for images.
    revision
        A commit, tag or branch of a Hugging Face model.
    prefix
        Put before each text. By default "query: " for the E5 models, which were trained with it, and else nothing.
    window, max_windows
        A text is read in windows of at most this many tokens, and a very long one in only this many of them.
    precision
        float32, bfloat16, or auto, which is bfloat16 where the hardware computes in it.
    device
        A device of torch, or auto, which is a GPU if there is one.

    Attributes
    ----------
    model_, revision_
        The model's name and commit, or its folder and None.
    fingerprint_
        A hash of the model's files. Other files are refused.
    """

    takes = ("text", "image")

    def __init__(
        self,
        model: str | None = None,
        revision: str | None = None,
        prefix: str | None = None,
        window: int = 256,
        max_windows: int = 8,
        precision: str = "auto",
        device: str = "auto",
    ) -> None:
        self.model = model
        self.revision = revision
        self.prefix = prefix
        self.window = window
        self.max_windows = max_windows
        self.precision = precision
        self.device = device

    def fit(self, values: Values, kind: str) -> Self:
        self._check_settings()
        example = "" if kind == "text" else next(filter(open_image, values), None)
        if example is None:
            raise none_readable(values)
        name, pinned = _with_revision(str(self.model or _default_for(values, kind)))
        files = _files(name, str(self.revision) if self.revision else pinned)
        self.kind_, self.model_, self.revision_ = kind, files.name, files.revision
        self.fingerprint_ = files.fingerprint()
        is_e5 = "e5" in re.split(r"[\W_]", Path(files.name).name.lower())
        self.prefix_ = ("query: " if is_e5 else "") if self.prefix is None else str(self.prefix)
        self.width_ = 0  # `transform` reads it, but needs it only where no value can be read.
        self.width_ = self.transform([example]).shape[1]
        return self

    def transform(self, values: Values) -> Array:
        files = self._same_files()
        settings = (self.prefix_, self.window, self.max_windows) if self.kind_ == "text" else ()
        identity = repr(("pretrained", VERSION, self.fingerprint_, self.kind_, self.precision, settings))

        def compute(missing: Values) -> Array:
            rows = _network(files, self.fingerprint_, self.kind_, self.device, self.precision, *settings)(missing)
            return rows / np.linalg.norm(rows, axis=1, keepdims=True)

        if self.kind_ == "image":
            encoding = Encoding(identity, self.width_, np.float32, file_digest, compute, lambda _: 1 / STEP_IMAGES)
        else:
            encoding = Encoding(identity, self.width_, np.float32, _text_digest, compute, _share_of_step)
        return encode_once(values, encoding, f"Encoding {self.kind_}s")

    def describe(self) -> str:
        version = f"revision {self.revision_}" if self.revision_ else f"fingerprint {self.fingerprint_[:16]}"
        return f"{self.width_:,} numbers from the pretrained {self.model_}, {version}"

    def _check_settings(self) -> None:
        if self.precision not in PRECISIONS:
            raise unknown("value of encoder.precision:", self.precision, PRECISIONS)
        require_count("encoder.window", self.window)
        require_count("encoder.max_windows", self.max_windows)

    def _same_files(self) -> ModelFiles:
        """The files of the fit, from where they were then or from one of the folders in DAFRAME_ENCODER_PATH."""
        for folder in filter(None, os.environ.get("DAFRAME_ENCODER_PATH", "").split(os.pathsep)):
            if (copy := _files(str(Path(folder).expanduser().absolute()), None)).fingerprint() == self.fingerprint_:
                return copy
        advice = "Set DAFRAME_ENCODER_PATH to a folder with the files that it was fitted with, or fit it again."
        if self.revision_ is None and not Path(self.model_).is_dir():
            raise DaframeError(f"The model's encoder was in {self.model_}, which is gone. {advice}")
        files = _files(self.model_, self.revision_)
        if files.fingerprint() != self.fingerprint_:
            raise DaframeError(f"The weights or settings in {files.folder} are not the model's own. {advice}")
        return files


def _default_for(values: Values, kind: str) -> str:
    if kind == "image":
        return "image"
    return "english" if is_english(values) else "multilingual"


def _with_revision(name: str) -> tuple[str, str | None]:
    """A model's full name and, for one of the defaults under either of its names, the fixed commit."""
    for short_name, (full_name, revision) in DEFAULTS.items():
        if name in (short_name, full_name):
            return full_name, revision
    return name, None


def _files(name: str, revision: str | None) -> ModelFiles:
    if not is_installed():
        raise DaframeError(f"The pretrained encoder {name} needs torch and transformers: {INSTALL}")
    return locate(name, revision)


@lru_cache(maxsize=2)  # One for a table's texts and one for its images.
def _network(files: ModelFiles, fingerprint: str, kind: str, *settings: Any) -> Callable[[Values], Array]:
    """The fingerprint is an argument so that a folder whose files have changed is loaded again."""
    return TextNetwork(files, *settings) if kind == "text" else ImageNetwork(files, *settings)


def _text_digest(text: str | None) -> bytes:
    return hashlib.sha256((text or "").encode(errors="replace")).digest()


def _share_of_step(text: str | None) -> float:
    # Even an empty text costs a few tokens.
    return (len(text or "") + 50) / STEP_CHARACTERS
