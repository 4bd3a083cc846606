"""The commands that follow a run's advice: the one that made the run, with one more setting."""

import shlex
from pathlib import Path

import pandas as pd

from daframe.config.request import Request
from daframe.experiment.result import Result
from daframe.files import shortest
from daframe.tracking.folders import TO_LABEL


def advised_commands(request: Request, result: Result, folder: Path) -> pd.DataFrame:
    """A `purpose` and a `command` for each setting that the verdict's advice names."""
    advice, commands = result.texts.get("verdict/advice", ""), []
    labels_file = f"labels.file={_quoted(shortest(folder / TO_LABEL))}"
    if "dataset.drop" in advice:
        commands.append(("With your columns in place of COLUMN", ["dataset.drop=[COLUMN]"]))
    if "decision.class_shares" in advice:
        balance = result.tables["class_balance"]
        shares = ",".join(f"{share:.4g}" for share in balance["target"].round(3))
        purpose = f"With the true shares of {', '.join(balance['class'])} in place of these estimates"
        commands.append((purpose, [f"decision.class_shares=[{shares}]"]))
    if "labels.file" in advice or "More audit labels" in advice:
        commands.append(("After filling in the labels", [labels_file]))
    if "labels.use=fit" in advice:
        commands.append(("To fit on the labels", [labels_file, "labels.use=fit"]))
    rows = [(purpose, command_line(request, settings)) for purpose, settings in commands]
    return pd.DataFrame(rows, columns=["purpose", "command"])


def command_line(request: Request, settings: list[str]) -> str:
    """The request as a shell command, with these settings in place of any of its own for the same keys."""
    words = ["daframe"]
    if given := request.verbatim:
        words += ["adapt", *(given[key] for key in ("dataset.source", "dataset.target") if key in given)]
        words += [f"--label={given['dataset.label']}"] if "dataset.label" in given else []
    if request.config_dir:
        words.append(f"--config-dir={request.config_dir}")
    keys = {_key(setting) for setting in settings}
    return shlex.join([*words, *(line for line in request.overrides if _key(line) not in keys), *settings])


def _key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def _quoted(path: Path) -> str:
    """Hydra's grammar takes few characters without quotes of its own."""
    text = path.as_posix()
    return text if text.isascii() and shlex.quote(text) == text and not set(text) & set(",=") else f'"{text}"'
