"""What a command or a Python call asks for."""

from dataclasses import dataclass, field


class Verbatim(str):
    """A value that is taken as it stands, with none of the override grammar's quoting, commas or `${...}`."""


@dataclass
class Request:
    """`verbatim` holds the settings that the arguments of `daframe adapt` make, and `show` is `--cfg`."""

    overrides: list[str]
    verbatim: dict[str, str] = field(default_factory=dict)
    multirun: bool = False
    config_dir: str | None = None
    show: bool = False
