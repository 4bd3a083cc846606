"""Hydra's composition, with the config groups taken from the registry."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from daframe import registry
from daframe.config.hydra_internals import separate_state
from daframe.config.values import plain
from daframe.errors import DaframeError, unknown

_PACKAGE = Path(__file__).resolve().parents[1]
#: A wheel has conf/ inside the package, and a checkout beside it.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
_EXTRAS = {"submitit": "slurm", "optuna": "optuna"}


def node_of(plugin: registry.Plugin) -> dict[str, Any]:
    """The plugin's entry in its group. A default that is no plain value stays with the constructor."""
    node = {"name": plugin.name}
    for key in plugin.keys:
        if plugin.parameters[key] is not inspect.Parameter.empty:
            with suppress(TypeError):
                node.setdefault(key, plain(plugin.parameters[key]))
    return node


@contextmanager
def hydra_session(config_dir: str | None) -> Iterator["Composer"]:
    """Hydra with daframe's configs, apart from any use that the calling program makes of it."""
    with separate_state():
        store = ConfigStore.instance()
        for kind in registry.GROUPS:
            for plugin in registry.plugins(kind):
                # Only the name: the defaults are filled in later, so that none is read as an interpolation.
                store.store(plugin.name, {"name": plugin.name}, group=kind, provider="daframe")
        with initialize_config_dir(str(CONF), "daframe", version_base="1.3"):
            yield Composer(config_dir)


class Composer:
    """Composes once for each choice of groups, as that takes far longer than setting values."""

    def __init__(self, config_dir: str | None) -> None:
        self._search_path: list[str] = []
        self._composed: dict[tuple[str, ...], dict[str, Any]] = {}
        self._folders = [CONF]
        if config_dir:
            folder = Path(config_dir).expanduser().resolve()
            if not folder.is_dir():
                raise DaframeError(f"--config-dir {config_dir} is not a folder.")
            self._folders.append(folder)
            quoted = str(folder).replace("'", "\\'")
            self._search_path = [f"hydra.searchpath=['file://{quoted}']"]

    def with_hydra(self, lines: Sequence[str]) -> DictConfig:
        """The whole config, Hydra's own node included."""
        try:
            return compose("config", [*self._search_path, *lines], return_hydra_config=True)
        except MissingConfigException as error:
            raise self._missing(error) from error
        except (HydraException, OmegaConfBaseException, YAMLError) as error:
            reason = " ".join(str(problem).partition("\nTo append")[0] for problem in (error, error.__cause__ or ""))
            raise DaframeError(f"The config can't be composed: {' '.join(reason.split())}") from error

    def groups(self, choices: dict[str, str]) -> dict[str, Any]:
        """The unresolved config for these choices of groups."""
        lines = tuple(f"{group}='{name}'" for group, name in sorted(choices.items()))
        if lines not in self._composed:
            presets = sorted(path.stem for folder in self._folders for path in folder.glob("experiment/*.yaml"))
            if "experiment" in choices and choices["experiment"] not in presets:
                raise unknown("experiment", choices["experiment"], presets)
            config = self.with_hydra(lines)
            self._composed[lines] = OmegaConf.to_container(  # type: ignore[assignment]
                OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
            )
        return deepcopy(self._composed[lines])

    @staticmethod
    def _missing(error: MissingConfigException) -> DaframeError:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        for word, extra in _EXTRAS.items():
            if name.startswith(word) and not any(option.startswith(word) for option in error.options or ()):
                return DaframeError(f"{group}={name} needs daframe's `{extra}` extra: pip install '.[{extra}]'.")
        return unknown(group, name, error.options or ())
