"""A method's settings → one variant for each combination of the values in their grids."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from daframe import registry
from daframe.errors import DaframeError
from daframe.methods.tuning.lists import Takes, declared, is_list, marked_grid
from daframe.similarities import Similarity

MAX_CANDIDATES = 10_000
#: The kind of plugin that the parameters of these names take: one, or a list of them.
ONE_PART = {name: name for name in ("similarity", "matcher", "solver", "quantifier")} | {"base": "similarity"}
LISTED_PARTS = {"learners": "learner", "align": "aligner", "few_labels": "refiner", "propagate": "refiner"}
#: The classifiers that `method=skada` knows by a short name.
SHORT_CLASSIFIERS = {"svc": "sklearn.svm.SVC", "logistic": "sklearn.linear_model.LogisticRegression"}


@dataclass(frozen=True)
class Variant:
    """A value without grids, and what was picked from each grid within it, by its dotted key."""

    value: Any
    picked: dict[str, Any] = field(default_factory=dict)


@dataclass
class Expansion:
    """Finds the grids in a method's settings, in those of its parts, and in its classifier's `params`.

    Attributes
    ----------
    validator_given
        A list for a setting that doesn't declare what it takes is then taken for a grid.
    keeps_similarity_lists
        The method itself chooses from a list of its similarity's widths.
    guesses
        A sentence for each list whose meaning was guessed.
    whole
        The keys of the lists that were taken as one value.
    """

    validator_given: bool
    keeps_similarity_lists: bool
    guesses: dict[str, str] = field(default_factory=dict)
    whole: dict[str, Any] = field(default_factory=dict)

    def of_settings(self, owner: Any, settings: Mapping[str, Any], prefix: str = "") -> list[Variant]:
        """Each variant's value maps the settings that hold a grid to one value. `owner` is a class or an estimator."""
        variants = [Variant({})]
        # Which classifier it is decides what its parameters take, so `params` come last.
        listing = [name for name, value in settings.items() if _holds_grid(value)]
        for name in sorted(listing, key=lambda name: name == "params"):
            if name in getattr(owner, "receives", ()):
                continue
            if name in getattr(owner, "shared_settings", ()):
                if isinstance(settings[name], list) or marked_grid(settings[name]) is not None:
                    raise DaframeError(f"{name} can't be a grid, as all candidates share it. Sweep over it instead.")
                continue
            extended = []
            for variant in variants:
                for option in self._of_setting(owner, name, {**settings, **variant.value}, f"{prefix}{name}"):
                    changed = {name: option.value} if option.picked else {}
                    extended.append(Variant(variant.value | changed, variant.picked | option.picked))
                _check_count(len(extended))
            variants = extended
        return variants

    def _of_setting(self, owner: Any, name: str, settings: Mapping[str, Any], key: str) -> list[Variant]:
        value = settings[name]
        values = marked_grid(value)
        if values is None and is_list(value) and self._is_grid(owner, name, value, key):
            values = list(value)
        if values is None:
            return self._within(name, value, settings, key)
        if not values:
            raise DaframeError(f"The grid of {key} is empty.")
        values = [each.item() if isinstance(each, np.generic) else each for each in values]
        return [
            Variant(inner.value, {key: each} | inner.picked)
            for each in values
            for inner in self._within(name, each, settings, key)
        ]

    def _within(self, name: str, value: Any, settings: Mapping[str, Any], key: str) -> list[Variant]:
        """The variants of one value, which may have settings of its own."""
        kind = (ONE_PART | LISTED_PARTS).get(name)
        if isinstance(value, list | tuple) and name in LISTED_PARTS:
            return self._of_parts(name, value, key)
        if isinstance(value, BaseEstimator) and _holds_grid(value):
            found = self.of_settings(value, value.get_params(deep=False), f"{key}.")
            return [Variant(clone(value).set_params(**v.value) if v.picked else value, v.picked) for v in found]
        if not isinstance(value, Mapping) or not _holds_grid(value):
            return [Variant(value)]
        if kind and "name" in value:
            plugin = registry.get(kind, value["name"])
            found = self.of_settings(plugin.cls, plugin.parameters | dict(value), f"{key}.")
        elif name == "params" and (classifier := _classifier(settings.get("classifier"))) is not None:
            found = self.of_settings(classifier, value, f"{key}.")
        else:
            found = self.of_settings(dict, {k: v for k, v in value.items() if marked_grid(v) is not None}, f"{key}.")
        return [Variant({**value, **variant.value}, variant.picked) for variant in found]

    def _of_parts(self, name: str, parts: Any, key: str) -> list[Variant]:
        variants = [Variant([])]
        for place, part in enumerate(parts):
            options = self._within(name, part, {}, f"{key}.{place}")
            _check_count(len(variants) * len(options))
            variants = [Variant([*v.value, o.value], v.picked | o.picked) for v in variants for o in options]
        return variants

    def _is_grid(self, owner: Any, name: str, value: Any, key: str) -> bool:
        if "__" in name and isinstance(owner, BaseEstimator):  # A parameter of a pipeline's step, for one.
            step, _, name = name.rpartition("__")
            owner = owner.get_params().get(step, owner)
        cls = owner if isinstance(owner, type) else type(owner)
        takes = self._takes(cls, name, value)
        if takes is Takes.UNDECLARED and isinstance(value, list):
            return self._guess(cls, key)
        nested = len(value) > 0 and all(isinstance(item, list | tuple) for item in value)
        if takes is Takes.ONE_VALUE or (takes is Takes.FLAT_LIST and nested):
            return True
        if isinstance(value, list) and name not in LISTED_PARTS:
            self.whole[key] = value
        return False

    def _takes(self, cls: type, name: str, value: Any) -> Takes:
        if name == "class_weight":  # A list of numbers has one for each class.
            return Takes.ANY_LIST if all(isinstance(item, Real) for item in value) else Takes.ONE_VALUE
        takes = declared(cls, name, value)
        if takes is Takes.UNDECLARED and name in LISTED_PARTS:
            has_switches = any(item is None or isinstance(item, bool) for item in value)  # As in align=[true,false].
            return Takes.ONE_VALUE if has_switches else Takes.FLAT_LIST
        if takes is Takes.UNDECLARED and name in (*ONE_PART, "classifier", "params"):
            return Takes.ONE_VALUE
        if issubclass(cls, Similarity) and name == "width" and not self.keeps_similarity_lists:
            return Takes.ONE_VALUE
        return takes

    def _guess(self, cls: type, key: str) -> bool:
        # A class that takes the validator itself may also read its own lists.
        is_grid = self.validator_given and "validator" not in inspect.signature(cls).parameters
        self.guesses[key] = (
            f"{cls.__name__} doesn't declare whether {key} takes a list, so the list was taken as "
            f"{'a grid' if is_grid else 'one value'}. Write {{grid:[a,b]}} for a grid and {{grid:[[a,b]]}} for one "
            "value, or annotate the parameter."
        )
        return is_grid


def _holds_grid(value: Any) -> bool:
    """Whether there is a list anywhere in it. Where there is none, no plugin is looked up."""
    if value is None or isinstance(value, str | int | float):
        return False
    if isinstance(value, BaseEstimator):
        value = value.get_params(deep=False)
    return any(map(_holds_grid, value.values())) if isinstance(value, Mapping) else is_list(value)


def _classifier(given: Any) -> Any:
    """The classifier, or its class. None if it is neither, which the method itself reports."""
    if not isinstance(given, str):
        return given if isinstance(given, BaseEstimator) else None
    try:
        found = resolve_name(SHORT_CLASSIFIERS.get(given, given))
    except (ImportError, AttributeError, ValueError):
        return None
    return found if isinstance(found, type) else None


def _check_count(count: int) -> None:
    if count > MAX_CANDIDATES:
        raise DaframeError(f"The grids make more than {MAX_CANDIDATES:,} candidates. Search with experiment=optuna.")
