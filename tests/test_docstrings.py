"""The public names have numpydoc, and their examples run."""

import doctest
import inspect
import re
from importlib import import_module
from typing import Protocol

import pytest

import daframe
from daframe import registry

#: All that these export is public.
PACKAGES = [
    "daframe",
    *registry.KINDS.values(),
    *(f"daframe.{name}" for name in ("assessment", "reporting", "samples", "testing", "theory")),
]
#: The other names that the manual offers.
NAMES = {
    "diagnostics.accuracy": ["estimate_accuracy"],
    "diagnostics.balance": ["measured_shares"],
    "diagnostics.columns": ["compare_columns"],
    "diagnostics.decision": ["Decision", "fit_class_weights", "fit_sharpness"],
    "diagnostics.drift": ["Drift"],
    "diagnostics.findings": ["column_findings", "placeholders"],
    "diagnostics.labelling": ["audit", "audit_order", "rows_to_fit"],
    "diagnostics.novelty": ["Novelty"],
    "diagnostics.reliance": ["raw_reliance"],
    "diagnostics.support": ["outside_support"],
    "diagnostics.verdict": ["Evidence", "judge"],
    "experiment.model_file": ["load_model"],
    "experiment.predictor": ["Predictor"],
    "experiment.result": ["Result"],
    "preparation": ["Preparation"],
    "registry": ["make"],
    "reporting.comparison": ["Comparison", "compare"],
    "storage": ["check_storable"],
    "tracking": ["find_run", "load_results"],
}
ESTIMATORS = [name for name in daframe.__all__ if name.endswith("Classifier")]


def public_objects():
    modules = {import_module(name): import_module(name).__all__ for name in PACKAGES}
    modules |= {import_module(f"daframe.{name}"): names for name, names in NAMES.items()}
    offered = (getattr(module, name) for module, names in modules.items() for name in names)
    found = {each for each in offered if (inspect.isclass(each) or inspect.isfunction(each)) and is_ours(each)}
    return sorted(found, key=lambda each: (each.__module__, each.__name__))


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("daframe")


def section(docstring, title):
    """The lines of a section that aren't indented: its entries."""
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^\w[\w ]*\n-+$|\Z)", docstring or "", re.MULTILINE | re.DOTALL)
    return [line for line in found[1].splitlines() if line[:1].strip()] if found else []


def undescribed(function, entries):
    described = {name.strip("* ") for entry in entries for name in entry.split(" : ")[0].split(",")}
    return [name for name in inspect.signature(function).parameters if name not in {"self", "cls", *described}]


def gaps_of_function(function, docstring):
    gaps = undescribed(function, section(docstring, "Parameters"))
    if inspect.signature(function).return_annotation is not None and not section(docstring, "Returns"):
        gaps.append("Returns")
    return gaps if docstring else ["docstring"]


def own_methods(cls):
    """Those that no class of daframe above it has: an override is described by its contract."""
    inherited = {name for base in cls.__mro__[1:] if is_ours(base) for name in vars(base)}
    names = [name for name in vars(cls) if name not in inherited and (name == "__call__" or name[0] != "_")]
    # A cached property counts as a routine, and scikit-learn adds methods of its own to each estimator.
    routines = {name: method for name in names if inspect.isroutine(method := getattr(cls, name))}
    return [name for name, method in routines.items() if callable(method) and is_ours(method)]


def gaps_of_class(cls):
    docstrings = [inspect.getdoc(base) for base in cls.__mro__ if is_ours(base)]
    entries = [entry for text in docstrings for title in ("Parameters", "Attributes") for entry in section(text, title)]
    gaps = {"__init__": [] if issubclass(cls, Exception) or Protocol in cls.__bases__ else undescribed(cls, entries)}
    for name in own_methods(cls):
        gaps[name] = gaps_of_function(getattr(cls, name), inspect.getdoc(getattr(cls, name)))
    return {name: missing for name, missing in gaps.items() if missing}


@pytest.mark.parametrize("public", public_objects(), ids=lambda each: f"{each.__module__}.{each.__name__}")
def test_parameters_and_returns_are_described(public):
    gaps = gaps_of_class(public) if inspect.isclass(public) else gaps_of_function(public, inspect.getdoc(public))
    assert not gaps


@pytest.mark.parametrize("name", [*ESTIMATORS, "assess"])
def test_the_estimators_and_assess_cite_their_sources(name):
    assert any(entry.startswith(".. [1]") for entry in section(inspect.getdoc(getattr(daframe, name)), "References"))


@pytest.mark.parametrize("name", [*ESTIMATORS, "assess", "run", "sweep"])
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    docstring = inspect.getdoc(getattr(daframe, name))
    examples = doctest.DocTestParser().get_doctest(docstring, {}, name, None, None)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert attempted and not failed
