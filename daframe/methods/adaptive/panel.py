"""The learners of one source, and how much each should count."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax
from sklearn.base import clone

from daframe.arrays import Array
from daframe.errors import DaframeError
from daframe.learners import Learner, Training
from daframe.methods.adaptive.embedded_task import EmbeddedTask
from daframe.methods.adaptive.recipe import Recipe
from daframe.probabilities import reweigh
from daframe.registry import name_of
from daframe.samples import LabelledRows

FOLDS = 3
#: From this many rows up, one fold of a tenth of them is held out, and of at most half this number.
MANY_ROWS = 20_000
#: Stacking starts from equal weights, which count as this many held-out rows for each learner.
PRIOR_ROWS = 5
STACKING_STEPS = 200


@dataclass(frozen=True)
class Member:
    """A fitted learner, the form of the rows that it takes, and its probabilities of the held-out rows."""

    learner: Learner
    form: str
    held_out: Array


@dataclass(frozen=True)
class Panel:
    """The learners that didn't abstain. `checked` are the held-out rows' labels."""

    members: list[Member]
    checked: LabelledRows

    def held_out(self, weights: Array) -> Array:
        return np.tensordot(weights, np.array([member.held_out for member in self.members]), 1)

    def stacked(self) -> Array:
        """The mixture that best predicts the held-out labels, by expectation-maximisation."""
        checked, rows = self.checked, np.arange(len(self.checked.y))
        likelihoods = np.array([member.held_out[rows, checked.y] for member in self.members]) + 1e-4
        weights = np.full(len(likelihoods), 1 / len(likelihoods))
        for _ in range(STACKING_STEPS):
            weights = weights * (likelihoods @ (checked.counts / (weights @ likelihoods))) + PRIOR_ROWS
            weights /= weights.sum()
        return weights

    def hedged(self, tolerance: float) -> Array:
        """The learners' own weights, each less a factor e for every `tolerance` of skill that it lacks."""
        skills = np.array([self.checked.skill(member.held_out) for member in self.members])
        return reweigh(softmax(skills / tolerance), np.array([member.learner.weight for member in self.members]))


class Trainer:
    """Fits the learners to one source, each at most once for each form of the rows."""

    def __init__(self, source: LabelledRows, task: EmbeddedTask, recipe: Recipe, apartness: float) -> None:
        self.source, self.task, self.recipe, self.apartness = source, task, recipe, apartness
        self.folds = held_out_folds(source, task.seed)
        self.alone = np.flatnonzero(np.bincount(source.y)[source.y] == 1)
        self.checked = source.take(np.concatenate([*self.folds, self.alone]))
        self._members: dict[tuple[int, str], Member | None] = {}
        self._trainings: dict[str, Training] = {}

    def panel(self, aligned: bool = False) -> Panel:
        """The learners for the target as it is, each on the rows that it prefers, or for its `aligned` embedding."""
        members: list[Member] = []
        for index, learner in enumerate(self.recipe.learners):
            form = "embedded" if aligned else self.task.form_for(learner.prefers)
            if (index, form) not in self._members:
                best_skill = max((self.checked.skill(member.held_out) for member in members), default=0.0)
                self._members[index, form] = self._fit(clone(learner), form, best_skill)
            if (member := self._members[index, form]) is not None:
                members.append(member)
        return Panel(members, self.checked)

    def _fit(self, learner: Learner, form: str, best_skill: float) -> Member | None:
        training = replace(self._training(form), best_skill=best_skill)
        held_out, n_classes = learner.fit_held_out(training), self.source.n_classes
        if held_out is None:
            return None
        if np.shape(held_out) != (len(training.held_out_rows), n_classes) or not np.isfinite(held_out).all():
            raise DaframeError(f"{name_of(learner)} must give finite probabilities, with one column a class.")
        # A class's only row can't be held out, so nothing shows that the learner beats a guess on it.
        guesses = np.tile(self.source.shares, (len(self.alone), 1))
        return Member(learner, form, np.concatenate([held_out, guesses]))

    def _training(self, form: str) -> Training:
        task = self.task
        if form not in self._trainings:
            self._trainings[form] = Training(
                replace(self.source, X=task.labelled_rows(self.source.X, form)),
                task.classes,
                self.folds,
                task.target.in_form(form),
                task.categorical if form == "native" else (),
                self.apartness,
                seed=task.seed,
                n_jobs=self.recipe.n_jobs,
            )
        return self._trainings[form]


def held_out_folds(source: LabelledRows, seed: int) -> list[Array]:
    """Stratified folds, outside each of which every class keeps a row."""
    shuffled = np.random.default_rng(seed).permutation(len(source.y))
    shuffled = shuffled[np.bincount(source.y)[source.y[shuffled]] > 1]
    by_class = shuffled[np.argsort(source.y[shuffled], kind="stable")]
    if len(source.y) >= MANY_ROWS:
        return [np.sort(by_class[:: max(10, 2 * len(source.y) // MANY_ROWS)])]
    return [np.sort(by_class[start::FOLDS]) for start in range(min(FOLDS, len(by_class)))]
