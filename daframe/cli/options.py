"""Keys of the config as options, for the commands that take no config."""

import argparse
import re
from collections.abc import Iterable


def option(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def add_reading_options(parser: argparse.ArgumentParser, keys: Iterable[str]) -> None:
    """One option for each of these keys of `dataset=files`."""
    for key in keys:
        parser.add_argument(option(key), help=f"as dataset.{key}")


def with_options(message: str, keys: Iterable[str]) -> str:
    """An error's message with these keys of the config written as the options that stand for them."""
    return re.sub(rf"\b(?:dataset|decision)\.({'|'.join(keys)})\b", lambda found: option(found[1]), message)
