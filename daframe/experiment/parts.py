"""A config → the parts of an experiment, with every mismatch refused before any work."""

from collections.abc import Mapping
from typing import Any

from daframe import registry
from daframe.datasets import Domains
from daframe.errors import DaframeError
from daframe.experiment.decisions import known_shares
from daframe.methods import Method
from daframe.methods.scikit_learn import ScikitLearn
from daframe.methods.skada_adapters import Skada
from daframe.methods.tuning.candidates import candidates_of, check_candidates
from daframe.registry import DATASET_INPUTS, METHOD_PARTS, ORACLE_INPUTS, Plugin
from daframe.storage import check_storable

_ORACLE_NEEDS = {"y_target": "the target's labels", "pairs": "each source row's own image in the target"}


def check(config: Mapping[str, Any]) -> None:
    """Raise DaframeError for an unknown name or key, or for parts that can't work together. Reads no data."""
    for kind in ("dataset", "encoder", "divergence"):
        if config.get(kind):
            registry.make(kind, config[kind])
    method = build_method(config, dict.fromkeys(DATASET_INPUTS))
    check_candidates(method)
    check_storable(method)
    if isinstance(method, ScikitLearn | Skada):  # Their parameter may be only the path of a class.
        classifiers = (candidate.build() for candidate in candidates_of(method))
        for classifier in {type(each): each for each in classifiers}.values():
            check_storable(classifier)


def is_oracle(config: Mapping[str, Any]) -> bool:
    return any(_plugin(config, kind).oracle for kind in ("method", *METHOD_PARTS) if config.get(kind))


def supplies(config: Mapping[str, Any], data: Domains) -> dict[str, Any]:
    """What the experiment hands to the constructors that ask for it."""
    offered: dict[str, Any] = {"y_target": data.y_target, "pairs": data.pairs}
    for kind in ("method", *METHOD_PARTS):
        receives = _plugin(config, kind).receives if config.get(kind) else ()
        for name in ORACLE_INPUTS:
            if name in receives and offered[name] is None:
                raise DaframeError(
                    f"{kind}={config[kind]['name']} needs {_ORACLE_NEEDS[name]}, "
                    f"which dataset={config['dataset']['name']} doesn't have."
                )
    if (shares := known_shares(config, data)) is not None:
        offered["class_shares"] = shares
    return offered | {"marginals": None if data.densities is None else data.densities.marginals()}


def build_method(config: Mapping[str, Any], supplied: Mapping[str, Any]) -> Method:
    """The method with its parts, each with those of `supplied` that it `receives`."""
    method, parts = _plugin(config, "method"), {}
    for kind in METHOD_PARTS:
        if config.get(kind):
            if not method.takes(kind):
                raise DaframeError(
                    f"method={method.name} takes no {kind}, so it can't use {kind}={config[kind]['name']}."
                )
            parts[kind] = _build(config, kind, supplied, {})
    built = _build(config, "method", supplied, {kind: parts[kind] for kind in parts if kind in method.parameters})
    if "validator" in parts and "validator" not in method.parameters:
        built.validator = parts["validator"]
    return built


def _plugin(config: Mapping[str, Any], kind: str) -> Plugin:
    return registry.get(kind, config[kind]["name"])


def _build(config: Mapping[str, Any], kind: str, supplied: Mapping[str, Any], parts: Mapping[str, Any]) -> Any:
    plugin = _plugin(config, kind)
    settings = {key: value for key, value in config[kind].items() if key != "name"}
    conventional = {"random_state": config["seed"], "n_jobs": config.get("n_jobs")}
    settings |= {key: value for key, value in conventional.items() if key in plugin.parameters}
    settings |= {key: value for key, value in supplied.items() if key in plugin.receives}
    return plugin.build(**settings, **parts)
