"""Scoring every candidate of any method, and fitting the best."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from daframe.errors import DaframeError
from daframe.methods.labels import class_weights
from daframe.methods.tuning.candidates import (
    choose,
    expansion_for,
    given_validator,
    judges_of,
    restore_grids,
    validator_for,
    variants_of,
    with_settings,
)
from daframe.methods.tuning.refit import RefitCandidate
from daframe.methods.tuning.trials import CHOOSER, Judges, Trial, best_of, score_of
from daframe.methods.tuning.variants import Variant
from daframe.progress import track
from daframe.registry import name_of
from daframe.task import Task
from daframe.validators import NoValidation, Validator
from daframe.validators.base import note_consulted, watching_validators

if TYPE_CHECKING:
    from daframe.methods.base import Method

#: The validation table's own columns.
COLUMNS = ("score", "tie_break", "selected", "error")


class TuningWarning(UserWarning):
    """Tuning may not have done what was meant. A run has these among its notes."""


@dataclass
class Search:
    """The candidates of a method whose `make_task` gave this task."""

    method: "Method"
    task: Task

    def __post_init__(self) -> None:
        method = self.method
        restore_grids(method)
        for stale in ("validation_", "held_out_", "tuning_notes_"):
            if stale in vars(method):
                delattr(method, stale)
        self.expansion = expansion_for(method)
        self.variants = [each for variant in variants_of(method, self.expansion) for each in self._completed(variant)]
        self.notes = list(self.expansion.guesses.values())

    def trials(self, validators: Mapping[str, Validator], every_row: bool = False) -> list[Trial]:
        """Each candidate with each validator's score, all from the same fits."""
        method = self.method
        task = self.task if method.separates_labelled else self.task.pooled()
        rows, sample = (np.arange(len(task.y)), task) if every_row else method._tuning_sample(task)
        judges = judges_of(method, validators, sample.weighted(method.class_weight_))
        trials = []
        for variant in track(self.variants, "Tuning", len(self.variants)):
            candidate = with_settings(method, variant.value)
            self._weigh_classes(candidate, variant.value)
            weights = candidate.class_weight_
            own = candidate._tuning_trials(task.weighted(weights), sample.weighted(weights), judges)
            for trial in own or [_refitted(candidate, sample, judges)]:
                held_out = trial.held_out and (rows[trial.held_out[0]], trial.held_out[1])
                settings = _shown(variant.picked) | trial.settings
                trials.append(replace(trial, settings=settings, held_out=held_out, values=variant.value))
        return trials

    def fit(self, values: Mapping[str, Any], choice: Any = None) -> None:
        """The final fit, of the method itself."""
        choose(self.method, values)
        self._weigh_classes(self.method, values)
        self.method._tuning_choice = choice
        try:
            self.method._fit_without_tuning(self.task)
        finally:
            del self.method._tuning_choice

    def fit_best(self, trials: Sequence[Trial], judge: str) -> None:
        best = best_of(trials, judge)
        self.fit(best.values, best.choice)
        self.record(trials, judge)
        # With such a note, `held_out_` would have to be of the similarity classifier, which isn't what predicts.
        if getattr(self.method, "held_out_", None) is None and not hasattr(self.method, "similarity_note_"):
            self.method.held_out_ = best.held_out

    def record(self, trials: Sequence[Trial], judge: str) -> None:
        best = best_of(trials, judge)
        self.method.validation_ = [trial.record(judge, trial is best) for trial in trials]
        if errors := [trial.errors[judge] for trial in trials if judge in trial.errors]:
            self.notes.append(f"{len(errors)} of {len(trials)} candidates failed, and were left out. One: {errors[0]}")

    def score_alone(self, validator: Validator) -> None:
        """Score the only candidate, as a search over runs needs, and say that nothing was chosen."""
        whole = (f"{key}={value} is one value, as it takes a list." for key, value in self.expansion.whole.items())
        said = [f"{name_of(validator)} chose nothing: {name_of(self.method)} has no grid that it could see.", *whole]
        try:
            self.record(self.trials({CHOOSER: validator}), CHOOSER)
        except DaframeError as error:  # The fit itself succeeded.
            said.append(str(error))
        self.notes.append(" ".join(said))

    def warn(self) -> None:
        if self.notes:
            self.method.tuning_notes_ = self.notes
        for note in self.notes:
            warnings.warn(note, TuningWarning, stacklevel=5)

    def _completed(self, variant: Variant) -> list[Variant]:
        """The variant with each combination of the method's default grids."""
        method = with_settings(self.method, variant.value) if variant.value else self.method
        defaults = method._tuning_defaults(self.task)
        return [
            Variant(variant.value | defaults | each.value, variant.picked | each.picked)
            for each in self.expansion.of_settings(type(method), defaults)
        ]

    def _weigh_classes(self, method: "Method", values: Mapping[str, Any]) -> None:
        if "class_weight" not in values:
            return
        pooled, method.class_weight_ = self.task.pooled(), None
        if method.class_weight is not None:
            totals = np.bincount(pooled.y, pooled.weights)
            method.class_weight_ = class_weights(method.class_weight, pooled.classes, totals)
            if not method.class_weight_.all():
                raise DaframeError("A grid of class_weight can't give a class the weight 0: all share the same rows.")


def fit_tuned(method: "Method", task: Task) -> None:
    """Fit the method with the best combination of its grids' values."""
    search = Search(method, task)
    first, validator = search.variants[0], validator_for(method, task)
    given = given_validator(method) is not None
    with watching_validators() as consulted:
        if isinstance(validator, NoValidation):
            search.fit(first.value)
        elif len(search.variants) > 1:
            search.fit_best(search.trials({CHOOSER: validator}), CHOOSER)
        else:
            search.fit(first.value)
            if given and type(validator) not in consulted:
                search.score_alone(validator)
    if given:  # For a method that has handed its own validator on to this one.
        note_consulted(validator)
    search.warn()


def describe_choice(records: Sequence[Mapping[str, Any]]) -> str:
    """Such as "Of 6 candidates, tuning chose C=1 kernel=rbf."."""
    chosen = next(record for record in records if record["selected"])
    settings = (
        f"{key}={value:.4g}" if isinstance(value, float) else f"{key}={value}"
        for key, value in chosen.items()
        if key not in COLUMNS
    )
    return f"Of {len(records)} candidates, tuning chose {' '.join(settings)}."


def _refitted(method: "Method", sample: Task, judges: Judges) -> Trial:
    candidate, scores, errors = RefitCandidate(method, sample), {}, {}
    for name, judge in judges.items():
        try:
            scores[name] = score_of(judge, candidate)
        except (ValueError, ArithmeticError) as error:  # A grid's far corner mustn't cost the user the other results.
            errors[name] = str(error)
    return Trial({}, scores, candidate.held_out, errors=errors)


def _shown(picked: Mapping[str, Any]) -> dict[str, Any]:
    """For tables: `C` for `params.C` where that is clear, and text for what is no number."""
    shown: dict[str, Any] = {}
    for key, value in picked.items():
        short = key.removeprefix("params.").removeprefix("grid.")
        name = key if short in picked or short in shown else short
        shown[f"method.{key}" if name in COLUMNS else name] = value if isinstance(value, Real) else _text(value)
    return shown


def _text(value: Any) -> str:
    return "null" if value is None else str(value)
