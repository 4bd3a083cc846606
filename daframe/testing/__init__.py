"""The contract tests that every plugin must pass, for `daframe plugins check` and for your own test suite.

>>> def test_cauchy():
...     check_plugin("similarity", "cauchy", scale=0.5)
"""

from collections.abc import Callable
from typing import Any

from daframe import registry
from daframe.errors import unknown
from daframe.testing import data, encoders, fitting, parts, recipe, studies
from daframe.testing.subject import ContractError, Subject, constructor_only_stores

__all__ = ["ContractError", "Subject", "check_plugin", "checks"]

Check = Callable[[Subject], None]

_CHECKS: dict[str, tuple[Check, ...]] = {
    "dataset": (data.domains_fit_together, data.seed_fixes_the_rows),
    "divergence": (data.tells_shift_from_none,),
    "encoder": (encoders.encodes_each_value, encoders.takes_unusual_values),
    "similarity": (parts.values_are_bounded, parts.rows_are_independent, parts.restricts, fitting.works_in_a_model),
    "matcher": (parts.pairs_are_well_formed, fitting.works_in_a_model),
    "solver": (parts.optimum_is_certified, fitting.works_in_a_model),
    "validator": (fitting.scores_are_comparable, fitting.works_in_a_model),
    "learner": (recipe.gives_probabilities, recipe.holds_rows_out, fitting.works_in_a_model),
    "aligner": (recipe.maps_each_row, recipe.brings_the_target_nearer, fitting.works_in_a_model),
    "quantifier": (recipe.follows_a_change_of_shares, fitting.works_in_a_model),
    "refiner": (recipe.refines_each_row, fitting.works_in_a_model),
    "method": (fitting.handles_any_labels, fitting.uses_its_validator, fitting.works_in_a_model),
    "study": (studies.writes_from_results,),
}


def checks(kind: str) -> tuple[Check, ...]:
    """A kind's checks, to parametrise a test with.

    Parameters
    ----------
    kind
        Such as `similarity`.

    Returns
    -------
    tuple of callable
        Each takes a `Subject`, and raises `ContractError` if its rule is broken.
    """
    if kind not in registry.KINDS:
        raise unknown("plugin kind", kind, registry.KINDS)
    return (constructor_only_stores, *_CHECKS[kind])


def check_plugin(kind: str, name: str, /, **settings: Any) -> None:
    """Run all checks of a registered plugin.

    Parameters
    ----------
    kind, name, **settings
        As for `Subject`.

    Raises
    ------
    ContractError
        An AssertionError that says which rule is broken. The plugin's own errors pass through.
    """
    for check in checks(kind):
        check(Subject(kind, name, **settings))
