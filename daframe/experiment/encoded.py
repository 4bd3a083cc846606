"""The record of the encoders: which one each column got, and which images they could not read."""

from pathlib import Path

import numpy as np

from daframe.encoders.auto import LIGHT
from daframe.encoders.images import open_image
from daframe.encoders.pretrained import INSTALL, is_installed
from daframe.experiment.context import Run
from daframe.wording import listed

#: What the extra brings to each kind of column. docs/benchmarks.md has the measurements.
GAINS = {
    "text": "Texts were encoded by their words alone; on product reviews, a pretrained encoder is about 15 points more "
    "accurate.",
    "image": "Images were encoded by colours and textures alone; on photos and drawings of objects, a pretrained "
    "encoder is about three times as accurate.",
}


def encoded_columns(run: Run) -> dict[str, str]:
    """The kind, text or image, of each column that went through an encoder."""
    preparation = run.predictor.preprocessor
    return {name: preparation.features[name] for name in getattr(preparation, "encoders_", ())}


def evaluate(run: Run) -> None:
    """Add the texts `encoder` and, without the extra, `encoder/advice`; and a note on each domain's damaged images."""
    if not (kinds := encoded_columns(run)):
        return
    encoders = run.predictor.preprocessor.encoders_
    run.result.texts["encoder"] = " ".join(f"Column {name!r}: {encoders[name].describe()}." for name in kinds)
    chosen = run.config.get("encoder") or {"name": "auto"}
    by_default = [
        kind for kind in LIGHT if kind in kinds.values() and chosen["name"] == "auto" and not chosen.get(kind)
    ]
    if by_default and not is_installed():
        gains = " ".join(GAINS[kind] for kind in by_default)
        run.result.texts["encoder/advice"] = f"{gains} To have it used, install its libraries: {INSTALL}"
    _note_unreadable(run, [name for name, kind in kinds.items() if kind == "image"])


def _note_unreadable(run: Run, columns: list[str]) -> None:
    domains = {"source": (run.loaded.X, run.task.source_rows), "target": (run.loaded.X_target, run.task.target_rows)}
    for domain, (rows, kept) in domains.items():
        if kept is None or not columns:
            continue
        left_out = run.predictor.conform(rows)[columns].iloc[np.setdiff1d(np.arange(len(rows)), kept)]
        paths = [path for path in left_out.to_numpy(object).ravel() if isinstance(path, str) and not open_image(path)]
        if paths:
            names = listed(map(short_name, paths))
            run.result.notes.append(f"These images of the {domain} are missing or damaged: {names}.")


def short_name(path: str) -> str:
    """The file's name with its folder's, which is often its class."""
    return Path(*Path(path).parts[-2:]).as_posix()
