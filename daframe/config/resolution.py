"""One job's settings → the plain, resolved config that the experiment takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from daframe import registry
from daframe.config import values
from daframe.config.composer import Composer, node_of
from daframe.config.overrides import Settings, value_of
from daframe.config.request import Verbatim
from daframe.errors import DaframeError, require_known, unknown
from daframe.registry import METHOD_PARTS

#: The groups for whose settings a list may be a grid.
TUNED_GROUPS = ("method", "similarity", "matcher", "solver")

_TYPES: dict[str, Any] = {
    "decision.threshold": float | None,
    "seed": int,
    "name": str,
    "output_dir": str,
    "n_jobs": int,
    "study": str | None,
    "labels.count": int,
    "labels.file": str | None,
    "protocol.validators": list[str] | None,
    "protocol.held_out": float,
}


@dataclass
class Resolved:
    """`refused` holds, for each setting that this job's parts can't take, the error to raise if no job can."""

    config: dict[str, Any]
    refused: dict[str, DaframeError]


def preset_of(settings: Settings) -> dict[str, str]:
    name = value_of(settings.get("experiment", "null"))
    return {} if name is None else {"experiment": str(name)}


def resolve(composer: Composer, settings: Settings) -> Resolved:
    defaults = composer.groups({})
    config = composer.groups(preset_of(settings))
    require_known("key in the preset:", (key for key in config if key not in registry.GROUPS), defaults)
    del config["sweep"]
    refused: dict[str, DaframeError] = {}
    for kind in dict.fromkeys(["dataset", "method", *registry.GROUPS]):  # The method before the parts that it brings.
        config[kind] = _choose(kind, config, settings, refused)
    config = {kind: config[kind] for kind in registry.GROUPS} | config

    texts = {key: text for key, text in settings.items() if key not in registry.GROUPS and key != "experiment"}
    for key in sorted(texts, key=lambda key: key.count(".")):
        if error := _refusal(config, key):
            refused[key] = error
            del texts[key]
        elif not isinstance(texts[key], Verbatim):
            _put(config, key, value_of(texts[key]))
    config = _interpolate(config)
    for key, text in texts.items():
        if isinstance(text, Verbatim):
            _put(config, key, str(text))
    _convert(config, defaults, texts)
    return Resolved(config, refused)


def _choose(kind: str, config: dict[str, Any], settings: Settings, refused: dict[str, DaframeError]) -> Any:
    """The part that the command line names, or else the preset, or else the method."""
    preset = _spec(config.get(kind))
    brought: dict[str, Any] = {}
    if kind in METHOD_PARTS:
        method = registry.get("method", config["method"]["name"])
        if not method.takes(kind):
            if value_of(settings.get(kind, "null")) is not None:
                refused[kind] = DaframeError(
                    f"method={method.name} takes no {kind}, so it can't use {kind}={settings[kind]}."
                )
            return None
        brought = _spec(method.parameters.get(kind))
        if brought.get("name") not in [plugin.name for plugin in registry.plugins(kind)]:
            brought = {}  # A word such as "auto", which the method interprets itself.
    name = value_of(settings[kind]) if kind in settings else (brought | preset).get("name")
    if name is None:
        if kind in ("dataset", "method") or brought:
            raise DaframeError(f"{f'method={method.name}' if brought else 'An experiment'} needs a {kind}, not null.")
        return None
    plugin = registry.get(kind, str(name))
    node = node_of(plugin)
    for spec in (brought, preset):
        if spec.get("name", plugin.name) == plugin.name:
            settings_given = [key for key in spec if key != "name"]
            require_known(f"key of {kind}={plugin.name} in the preset:", settings_given, plugin.keys)
            node |= spec
    return node


def _spec(part: Any) -> dict[str, Any]:
    """A part given by name or as a mapping. One given as an object stays the constructor's own affair."""
    if isinstance(part, str):
        return {"name": part}
    return values.plain(part) if isinstance(part, Mapping) else {}


def _refusal(config: dict[str, Any], key: str) -> DaframeError | None:
    """Why the key can't be set. Below a setting, as in `method.class_weight.spam`, any key can."""
    head, *rest = key.split(".")
    if head not in config:
        parts = [f"{kind}.{name}" for kind in registry.GROUPS for name in config[kind] or () if name == head]
        error = unknown("key", head, [*config, "experiment", "pairs"])
        return DaframeError(f"Unknown key {head!r}. Did you mean {' or '.join(map(repr, parts))}?") if parts else error
    if head in registry.GROUPS:
        if config[head] is None and (head == "validator" or head not in METHOD_PARTS):
            return DaframeError(f"{key} can't be set until {head}=NAME chooses the {head}.")
        if config[head] is None:
            return DaframeError(f"{key} can't be set, as method={config['method']['name']} has no {head} here.")
        plugin = registry.get(head, config[head]["name"])
        if rest[0] not in plugin.keys:
            return unknown(f"key of {head}={plugin.name}:", key, (f"{head}.{name}" for name in plugin.keys))
    elif isinstance(config[head], dict):
        if not rest or rest[0] not in config[head]:
            return unknown("key", key, (f"{head}.{name}" for name in config[head]))
    elif rest:
        return unknown("key", key, config)
    return None


def _put(config: dict[str, Any], key: str, value: Any) -> None:
    *path, last = key.split(".")
    for step in path:
        if not isinstance(config.get(step), dict):
            # A name with settings of its own: `similarity.base=laplacian similarity.base.width=2`.
            named = isinstance(config.get(step), str) and path[0] in registry.GROUPS and step != "class_weight"
            config[step] = {"name": config[step]} if named else {}
        config = config[step]
    config[last] = value


def _interpolate(config: dict[str, Any]) -> dict[str, Any]:
    if "${" not in str(config):
        return config
    try:
        return OmegaConf.to_container(OmegaConf.create(config), resolve=True)  # type: ignore[return-value]
    except OmegaConfBaseException as error:
        reason = str(error).splitlines()[0]
        raise DaframeError(f"{error.full_key}: {reason}. For the text itself, write '\\${{' in quotes.") from error


def _convert(config: dict[str, Any], defaults: dict[str, Any], texts: Settings) -> None:
    def convert(node: dict[str, Any], name: str, key: str, expected: Any) -> None:
        text = texts.get(key)
        read = values.convert_grid if key.partition(".")[0] in TUNED_GROUPS else values.convert
        node[name] = read(key, node[name], expected, None if text and "${" in text else text)

    for head, node in config.items():
        if head in registry.GROUPS and node:
            plugin = registry.get(head, node["name"])
            own = node_of(plugin)
            for name in node.keys() - {"name"}:
                if name not in own or repr(node[name]) != repr(own[name]):
                    convert(node, name, f"{head}.{name}", values.annotation_of(plugin, name))
        elif isinstance(node, dict):
            require_known(f"key of {head} in the preset:", node, defaults[head])
            for name in node:
                key = f"{head}.{name}"
                convert(node, name, key, _TYPES.get(key) or values.like(defaults[head][name]))
        elif head not in registry.GROUPS:
            convert(config, head, head, _TYPES.get(head) or values.like(defaults[head]))
    if not 0 <= config["seed"] < 2**32:
        raise DaframeError(f"seed must be from 0 to {2**32 - 1}, not {config['seed']}.")
    if config["study"] is not None:
        registry.get("study", config["study"])
    if config["n_jobs"] == 0:
        raise DaframeError("n_jobs must be a number of cores, or -1 for all of them.")
    for key in ("name", "output_dir"):
        if not config[key].strip():
            raise DaframeError(f"{key} must not be empty.")
