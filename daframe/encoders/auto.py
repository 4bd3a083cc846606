"""Which encoder a column gets."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from sklearn.base import clone

from daframe.arrays import Matrix
from daframe.encoders.base import Encoder, Values
from daframe.encoders.pretrained import is_installed
from daframe.encoders.pretrained.hub import ModelFiles
from daframe.errors import DaframeError
from daframe.registry import make, name_of, register

#: The encoders that need no extra and no download.
LIGHT = {"text": "words", "image": "descriptors"}


def default_name(kind: str) -> str:
    """DAFRAME_PRETRAINED=0 gives the defaults of an installation without the extra."""
    return "pretrained" if os.environ.get("DAFRAME_PRETRAINED") != "0" and is_installed() else LIGHT[kind]


def outside_influences(spec: Any) -> list[str]:
    """What decides a run's encoders apart from its config and its data.

    Parameters
    ----------
    spec
        The config's `encoder`.

    Returns
    -------
    list of str
        The defaults, which depend on the extra, and the fingerprints of local models.
    """
    if isinstance(spec, Mapping):
        folder = Path(str(spec.get("model"))).expanduser()
        own = [ModelFiles(str(folder), None, folder).fingerprint()] if spec.get("model") and folder.is_dir() else []
        return [*own, *(part for kind in LIGHT for part in outside_influences(spec.get(kind)))]
    return [default_name(kind) for kind in LIGHT]


def choose(spec: Any, kind: str) -> Encoder:
    """Make the encoder for a column.

    Parameters
    ----------
    spec
        None, a name, a mapping of `name` and settings, or an encoder. One that takes only the other kind leaves this
        column to the default, so that `encoder=words` suits a table that also has images.
    kind : {"text", "image"}

    Returns
    -------
    Encoder
        A new, unfitted one.
    """
    encoder = make("encoder", "auto" if spec is None else spec)
    if isinstance(encoder, Auto):
        return encoder.for_kind(kind)
    return clone(encoder) if kind in encoder.takes else Auto().for_kind(kind)


@register("encoder", "auto")
class Auto(Encoder):
    """An encoder for each kind of column: `pretrained` if its extra is installed, else `words` and `descriptors`.

    Parameters
    ----------
    text, image
        Another encoder for that kind: a name, or a mapping of `name` and settings.
    """

    takes = ("text", "image")

    def __init__(self, text: Any = None, image: Any = None) -> None:
        self.text = text
        self.image = image

    def for_kind(self, kind: str) -> Encoder:
        encoder = make("encoder", getattr(self, kind) or default_name(kind))
        if kind not in encoder.takes:
            raise DaframeError(f"encoder.{kind} is {name_of(encoder)}, which takes only {' and '.join(encoder.takes)}.")
        return choose(encoder, kind)

    def fit(self, values: Values, kind: str) -> Self:
        self.chosen_ = self.for_kind(kind).fit(values, kind)
        return self

    def transform(self, values: Values) -> Matrix:
        return self.chosen_.transform(values)

    def describe(self) -> str:
        return self.chosen_.describe()
