"""What the two papers can say about a run: divergences, goodness, the worst margin and the bounds."""

from daframe import registry
from daframe.divergences.base import MIN_ROWS
from daframe.errors import SolverError
from daframe.experiment import theory_bounds, theory_goodness
from daframe.experiment.context import Run
from daframe.experiment.theory_sample import Margins, TheoryRows, explain
from daframe.methods import SimilarityMethod

NEED_A_MODEL = ("goodness/source", "goodness/target", "margin/worst", *theory_bounds.BOUNDS)
MEANINGS = {
    "h": "How well a similarity classifier tells the domains apart on held-out rows: 0 is not at all, 2 is always.",
    "proxy_a": "How well a linear classifier tells the domains apart on held-out rows: 0 is not at all, 2 is always.",
    "mmd": "The squared distance between the domains' means in a Gaussian kernel's space: 0 for equal domains.",
    "wasserstein": "How far rows must move, in the features' units, to turn the source into the target.",
}


def evaluate(run: Run) -> None:
    """Log `divergence/…` for every method and, for a similarity classifier, `goodness/…`, `margin/…` and `bound/…`."""
    sample = TheoryRows.of(run)
    log_ratio = theory_bounds.divergences(run, sample)
    _distances(run, sample)
    if not isinstance(run.method, SimilarityMethod):
        run.result.absent |= dict.fromkeys(NEED_A_MODEL, "The theory covers only similarity classifiers.")
        return
    run.result.texts["similarity"] = _similarity_note(run.method)
    margins = Margins.of(run, run.method, sample)
    theory_goodness.evaluate(run, run.method, sample, margins)
    theory_bounds.bounds(run, run.method.model_, sample, margins, log_ratio)


def _similarity_note(method: SimilarityMethod) -> str:
    """Which similarity the goodness, the margins and the bounds describe."""
    if note := getattr(method, "similarity_note_", None):
        return note
    name = registry.name_of(method.model_.space.similarities[0])
    return f"The goodness, margins and bounds describe {name}, with which the model predicts."


def _distances(run: Run, sample: TheoryRows) -> None:
    chosen = run.config.get("divergence") or {"name": "h"}
    for name, spec in {"h": "h", chosen["name"]: chosen}.items():
        # A plugin may be called l1 or chi2 too.
        metric = f"divergence/{name}_plugin" if name in theory_bounds.DIVERGENCE_NAMES else f"divergence/{name}"
        if not sample.comparable:
            run.result.absent[metric] = f"It needs at least {MIN_ROWS} rows of each domain."
            continue
        try:
            value = registry.make("divergence", spec)(sample.X_source, run.task.X_target, run.task.seed)
        except SolverError as error:
            # The user's fit succeeded, and must not be lost to a diagnostic's.
            run.result.absent[metric] = str(error)
            continue
        explain(run, metric, value, MEANINGS.get(name, "A distance between the domains: 0 for equal ones."))
