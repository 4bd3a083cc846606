"""A model's files: in a local folder, in Hugging Face's cache, or downloaded once."""

import fnmatch
import hashlib
import json
import logging
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from daframe.errors import DaframeError

#: The files of a model that are downloaded and read. None is a pickle or Python code.
FILES = [
    "model.safetensors",
    "model-*-of-*.safetensors",
    "config.json",
    "model.safetensors.index.json",
    "preprocessor_config.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.txt",
    "vocab.json",
    "merges.txt",
]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelFiles:
    """`name` is a Hugging Face name with the commit `revision`, or the absolute path of a folder with no revision."""

    name: str
    revision: str | None
    folder: Path

    def settings(self, file: str) -> dict[str, Any]:
        """The content of one of the model's JSON files; empty if it has none such."""
        path = self.folder / file
        return json.loads(path.read_bytes()) if path.is_file() else {}

    def fingerprint(self) -> str:
        """A hash of the weights and of the settings that decide what they compute."""
        paths = sorted(path for pattern in FILES for path in self.folder.glob(pattern))
        digests = (_digest(path, path.stat().st_size, path.stat().st_ctime_ns) for path in paths)
        return hashlib.sha256(b"".join(digests)).hexdigest()


def locate(name: str, revision: str | None) -> ModelFiles:
    """The files of a folder or a Hugging Face model. A model that was downloaded before needs no network."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not _has_weights(folder):
            raise _no_safetensors(name)
        return ModelFiles(str(folder.resolve()), None, folder.resolve())
    if folder.is_absolute() or name.startswith(".") or name.count("/") > 1:
        raise DaframeError(f"The encoder's folder {name} does not exist.")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    snapshot = _cached(name, revision) or _download(name, revision)
    return ModelFiles(name, snapshot.name, snapshot)


def _cached(name: str, revision: str | None) -> Path | None:
    """The snapshot, if it has all the files that we read. An interrupted download or another program leaves fewer."""
    from huggingface_hub import get_cached_repo_tree, try_to_load_from_cache
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    try:
        published = [file.path for file in get_cached_repo_tree(name, revision=revision)]
    except (CachedRepoTreeNotFoundError, ValueError):  # The download will explain a name that isn't valid.
        return None
    config = try_to_load_from_cache(name, "config.json", revision=revision)
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    wanted = [file for pattern in FILES for file in fnmatch.filter(published, pattern)]
    return folder if _has_weights(folder) and all((folder / file).is_file() for file in wanted) else None


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    try:
        # Of a sweep's jobs, one downloads and the others wait.
        with FileLock(Path(constants.HF_HUB_CACHE, ".locks", "daframe.lock")):
            if snapshot := _cached(name, revision):
                return snapshot
            with disable_progress_bars():
                files: Any = snapshot_download(name, revision=revision, allow_patterns=FILES, dry_run=True)
            if not any(file.filename.endswith(".safetensors") for file in files):
                raise _no_safetensors(name)
            megabytes = sum(file.file_size or 0 for file in files if file.will_download) / 1e6
            log.warning(
                "Downloading the encoder %s (%.0f MB) into %s, once. None of your data is sent.",
                *(name, megabytes, constants.HF_HUB_CACHE),
            )
            return Path(snapshot_download(name, revision=revision, allow_patterns=FILES))
    except DaframeError:
        raise
    except Exception as error:  # The hub's client passes on the errors of whichever HTTP library it uses.
        reason = first_line(error.__cause__ or error)
        raise DaframeError(
            f"The encoder {name} could not be downloaded: {reason} Check the name and the network, name a local copy "
            "with encoder=pretrained encoder.model=FOLDER, or do without by encoder=words or encoder=descriptors."
        ) from error


def first_line(error: BaseException) -> str:
    """Of another library's message, as a sentence."""
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".") + "."


def _has_weights(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    shards = json.loads(index.read_bytes())["weight_map"].values() if index.is_file() else ["model.safetensors"]
    return all(shard.endswith(".safetensors") and (folder / shard).is_file() for shard in set(shards))


def _no_safetensors(name: str) -> DaframeError:
    return DaframeError(f"The encoder {name} has no model.safetensors. Weights in other formats can run code.")


@cache
def _digest(path: Path, size: int, changed: int) -> bytes:
    """The size and the time of the last change are arguments so that a rewritten file is read again."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
