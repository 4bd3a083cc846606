"""The goodness of a run's classifier and of its similarity, the worst margin, and the terms of Equation 5."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from daframe import registry, theory
from daframe.arrays import Array, sample_indices
from daframe.core import Space, SparseModel
from daframe.core.landmarks import is_precomputed
from daframe.core.space import block_of, combine, project
from daframe.errors import SolverError
from daframe.experiment.context import Run
from daframe.experiment.theory_sample import Margins, TheoryRows, explain, margins_of
from daframe.methods import SimilarityMethod
from daframe.similarities import Similarity
from daframe.solvers import LAMBDA_FLOOR, Penalised
from daframe.task import Task, decide, signs

CURVE_ROWS = 400
MARGINS_SHOWN = 500
#: The draws of held-out target rows at most, and their rows in all.
MAX_DRAWS, MAX_DRAWN_ROWS = 100, 50_000
#: The classifier that estimates ν has this many landmarks, and this share of the least λ that would leave none.
NU_LANDMARKS, NU_LAM_SHARE = 100, 0.02
NO_LABELS = "The target rows have no labels."
FORMS = {"01": "share of rows whose margin is below γ", "hinge": "mean hinge loss at γ"}


def evaluate(run: Run, method: SimilarityMethod, sample: TheoryRows, margins: Margins) -> None:
    model = method.model_
    _classifier(run, model, margins)
    _draws(run, model)
    rng = np.random.default_rng(run.task.seed)
    source, target = (sample_indices(len(y), CURVE_ROWS, rng) for y in (sample.y, sample.y_target))
    X_target = sample.X_target[sample.labelled[target]]
    rows = Task(
        sample.X[source], sample.y[source], np.ones(len(source)), run.task.classes, sample.X_target, run.task.seed
    )

    space = _source_as_landmarks(method, rows)
    if space is None:
        norms = np.abs(model.coef).sum(axis=1)
        scale = 1 / np.where(norms > 0, norms, np.inf)
        _curves(run, margins.source * scale, margins.target * scale, "the fitted α as the landmark distribution")
        run.result.absent["margin/worst_estimate"] = "Theorem 3 needs landmarks that were drawn, not fitted."
        space = model.space
        blocks = Blocks.of(space, rows, X_target, sample.y_target[target]) if model.support.size else None
    else:
        blocks = Blocks.of(space, rows, X_target, sample.y_target[target])
        _similarity(run, model, blocks)
    _equation5(run, sample, margins, blocks)


@dataclass(frozen=True)
class Blocks:
    """φ of some source rows and some labelled target rows: one block for all classes, or one a binary problem."""

    source: list[Array]
    y: Array
    target: list[Array]
    y_target: Array

    @classmethod
    def of(cls, space: Space, rows: Task, X_target: Array, y_target: Array) -> "Blocks":
        target = [project(similarity, X_target, space.landmarks) for similarity in space.similarities]
        return cls(space.features(rows.X), rows.y, target, y_target)


def _classifier(run: Run, model: SparseModel, margins: Margins) -> None:
    result, norms = run.result, np.abs(model.coef).sum(axis=1)
    each = ", averaged over the classes" if len(norms) > 1 else ""
    rows = {
        "source": (margins.source, "the source rows"),
        "held_out": (margins.held_out, "source rows that validation held out"),
        "target": (margins.target if margins.target.size else None, "the labelled target rows"),
    }
    for name, (values, where) in rows.items():
        if values is None:
            result.absent[f"goodness/{name}"] = NO_LABELS if name == "target" else "No validator held source rows out."
            continue
        meaning = f"The classifier's mean hinge loss on {where}{each}: 0 is best, and 1 is no better than abstaining."
        explain(run, f"goodness/{name}", theory.goodness(values, 1), meaning)

    if norms.any():
        meaning = "The margin γ = 1/‖α‖₁ at which that loss is the similarity's ε"
        meaning += ", for the class where it is smallest." if each else "."
        if norms.max() < 1 - 1e-9:
            meaning += " It is above 1, which no similarity can reach, so every row has a loss."
        explain(run, "goodness/gamma", 1 / norms.max(), meaning)
    else:
        result.absent["goodness/gamma"] = "All landmark weights are 0, so the classifier abstains and every loss is 1."
    tau = np.count_nonzero(model.coef) / (len(norms) * model.n_candidates)
    explain(run, "goodness/tau", tau, f"τ: the share of candidate landmarks that have a weight{each}.")
    meaning = "The largest hinge loss of any source row: above 1, that row is on the wrong side."
    explain(run, "margin/worst", theory.worst_margin(margins.source, 1), meaning)
    if all(similarity.bounded for similarity in model.space.similarities):
        explain(run, "margin/worst_limit", 1 + norms.max(), "1 + 1/γ: no row of any domain can have a larger loss.")

    # A row's margin is that of the class for which it is worst.
    shown = {"source": margins.source, "target": margins.target}
    shown = {name: values[sample_indices(len(values), MARGINS_SHOWN, 0)].min(axis=1) for name, values in shown.items()}
    domains = np.repeat(list(shown), list(map(len, shown.values())))
    result.tables["margins"] = pd.DataFrame({"domain": domains, "margin": np.concatenate(list(shown.values()))})


def _draws(run: Run, model: SparseModel) -> None:
    """The loss on the held-out target rows, and on each draw of them that is as large as the target."""
    labels = run.encode(run.data.y_test)
    if run.X_test is None or labels is None or (labels < 0).any():
        return
    size = run.data.X_target.shape[0]
    count = min(max(1, len(labels) // size), MAX_DRAWS)
    rows_a_draw = min(size, MAX_DRAWN_ROWS // count)
    rows = slice(0, count * rows_a_draw)
    losses = theory.hinge(margins_of(model.decision(run.X_test.numbers[rows]), labels[rows], len(run.task.classes)))
    explain(run, "goodness/test", losses.mean(), "The classifier's mean hinge loss on target rows that no fit saw.")
    if count > 1:
        means = losses.reshape(count, -1).mean(axis=1)
        run.result.tables["goodness_draws"] = pd.DataFrame({"draw": np.arange(count), "goodness": means})


def _source_as_landmarks(method: SimilarityMethod, rows: Task) -> Space | None:
    """The run's similarity on new landmarks, or None if it can't be had for them."""
    fitted = method.model_.space.similarities
    if len(rows.y) < 2 or is_precomputed(fitted[0]):
        return None
    if all(type(similarity).restrict is Similarity.restrict for similarity in fitted):
        return Space(rows.X, fitted)
    unfitted = getattr(method, "similarity_", None)
    return None if unfitted is None else Space.fit(unfitted, rows, rows.X)


def _similarity(run: Run, model: SparseModel, blocks: Blocks) -> None:
    """Figure 2 of Morvant et al., and Theorem 3, for source rows of equal weight as landmarks."""
    n, n_classes = len(blocks.y), len(run.task.classes)
    sides = signs(blocks.y, n_classes)
    # A source row is not its own landmark.
    own = np.column_stack([block.diagonal() for block in blocks.source])
    source = (sides.T * combine(blocks.source, sides) - own) / (n - 1)
    target = margins_of(combine(blocks.target, sides) / n, blocks.y_target, n_classes)
    _curves(run, source, target, f"{n} source rows as landmarks of equal weight")
    if n < 4:
        run.result.absent["margin/worst_estimate"] = "Theorem 3 needs at least 4 source rows."
        return
    gamma = 1 / max(1, np.abs(model.coef).sum(axis=1).max())
    worst = int(source.min(axis=0).argmin())
    complexity = theory.rademacher(block_of(blocks.source, worst), seed=run.task.seed)
    bound = theory.theorem3(source[:, worst], gamma, complexity, n - 1)
    meaning = (
        f"Theorem 3's estimate, at 95% confidence, of the largest loss anywhere in the source at γ = {gamma:.3g}. "
        "It is for source rows of equal weight as landmarks, since the theorem doesn't cover fitted weights."
    )
    vacuous = f" It is vacuous: no loss can exceed {bound.trivial:.3g}." if bound.vacuous else ""
    explain(run, "margin/worst_estimate", bound.value, meaning + vacuous)


def _curves(run: Run, source: Array, target: Array, landmarks: str) -> None:
    curves = {"gamma": theory.GAMMAS}
    for domain, margins in ("source", source), ("target", target):
        for form, loss in FORMS.items():
            name = f"goodness/area_{domain}_{form}"
            if not margins.size:
                run.result.absent[name] = NO_LABELS
                continue
            curve = curves[f"{domain}_{form}"] = theory.goodness_curve(margins, form)
            meaning = f"The {loss} in the {domain}, averaged over γ from 0.01 to 1, with {landmarks}. Lower is better."
            explain(run, name, curve.mean(), meaning)
    run.result.tables["curve/goodness"] = pd.DataFrame(curves)
    run.result.texts["curve/goodness"] = f"The similarity's ε as a function of γ, with {landmarks}."


def _equation5(run: Run, sample: TheoryRows, margins: Margins, blocks: Blocks | None) -> None:
    """The terms alone: with d_H in place of d_HΔH, their sum is no bound."""
    result = run.result
    scores = margins.source * signs(sample.y, len(run.task.classes)).T
    source_error = float(np.mean(decide(scores) != sample.y))
    explain(run, "equation5/source_error", source_error, "Equation 5's first term: the error rate on the source rows.")
    if "divergence/h" in result.metrics:
        meaning = "Equation 5's second term: half of d_H. With d_H in it, the sum of the terms is not a bound."
        explain(run, "equation5/half_divergence", result.metrics["divergence/h"] / 2, meaning)
    if not sample.labelled.size:
        result.absent["equation5/nu"] = NO_LABELS
        return
    nu = source_error + np.mean(decide(margins.target_scores[sample.labelled]) != sample.y_target)
    if blocks is not None and min(len(blocks.y), len(blocks.y_target)) >= 4:
        try:
            nu = min(nu, _joint_error(blocks, len(run.task.classes), run.task.seed))
        except SolverError as error:
            result.absent["equation5/nu"] = str(error)
            return
    meaning = (
        "Equation 5's ν, estimated from above: the source error plus the target error of the better of this classifier "
        "and one fitted on both domains' labels. If it is large, no classifier was found that suits both."
    )
    explain(run, "equation5/nu", nu, meaning)


def _joint_error(blocks: Blocks, n_classes: int, seed: int) -> float:
    """Fit on half of each domain, and add the error rates on the other halves."""
    rng = np.random.default_rng(seed)
    columns = sample_indices(blocks.source[0].shape[1], NU_LANDMARKS, rng)
    features = [np.vstack([a[:, columns], b[:, columns]]) for a, b in zip(blocks.source, blocks.target, strict=True)]
    y, sizes = np.concatenate([blocks.y, blocks.y_target]), np.array([len(blocks.y), len(blocks.y_target)])
    domain = np.repeat([0, 1], sizes)
    train = np.concatenate([rng.permutation(size) % 2 == 0 for size in sizes])
    costs = (sizes.mean() / sizes)[domain[train]]
    solver, coef = registry.make("solver", "auto"), []
    for k, side in enumerate(signs(y[train], n_classes)):
        block = block_of(features, k)[train]
        emptying_lam = np.abs(((side - side.mean()) * costs) @ block).max()
        lam = max(NU_LAM_SHARE * emptying_lam, 10 * LAMBDA_FLOOR * costs.mean())
        coef.append(solver.solve(Penalised(block, side, costs, np.full(len(columns), lam))).coef)
    wrong = decide(combine(features, np.array(coef))) != y
    return float(sum(wrong[~train & (domain == side)].mean() for side in (0, 1)))
