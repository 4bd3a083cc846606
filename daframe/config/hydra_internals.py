"""Every private name of Hydra and OmegaConf that daframe uses. pyproject.toml bounds their versions for its sake."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.core.singleton import Singleton
from hydra.types import HydraContext
from omegaconf import DictConfig
from omegaconf.basecontainer import BaseContainer

_HYDRAS_OWN_CONFIGS = ("hydra", "_dummy_empty_config_.yaml")


@contextmanager
def separate_state() -> Iterator[None]:
    """Hydra as if the calling program had never used it. That program gets its own state back afterwards.

    The public `Singleton.get_state` and `set_state` hand back copies, so a ConfigStore that the program holds would be
    cut off, and they forget the plugins that it registered. Nor can a resolver be read, to restore it, in a public way.
    """
    Plugins.instance()  # Hydra's plugins add their configs to the store when they are first imported.
    singletons, resolvers = Singleton._instances, BaseContainer._resolvers
    Singleton._instances = {Plugins: singletons[Plugins]} | {
        cls: deepcopy(instance) for cls, instance in singletons.items() if cls not in (Plugins, GlobalHydra)
    }
    BaseContainer._resolvers = dict(resolvers)
    try:
        store = ConfigStore.instance()
        store.repo = {key: node for key, node in store.repo.items() if key in _HYDRAS_OWN_CONFIGS}
        yield
    finally:
        Singleton._instances, BaseContainer._resolvers = singletons, resolvers


def context_of(config_loader: Any, master: DictConfig) -> HydraContext:
    """What launchers and sweepers are set up with. It takes the config's callbacks as a private class."""
    return HydraContext(config_loader, Callbacks(master))
