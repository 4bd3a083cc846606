"""All the evidence on the target's classes: every source's votes, any labelled target rows, and the graph."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from daframe.arrays import Array, Matrix, sample_indices, sample_rows, stack
from daframe.task import Task
from daframe.transfer import graph
from daframe.transfer.committee import Question, Votes, vote
from daframe.transfer.embedding import Embedding, sphere
from daframe.transfer.ridge import KernelFeatures
from daframe.transfer.sample import Sample
from daframe.transfer.shares import tilt

MAX_SOURCE_ROWS = 20_000
MAX_TARGET_ROWS = 4000
MAX_LABELLED_ROWS = 2000
ROWS_FOR_COUPLING = 1000
#: Of several sources, this many of the largest also vote on their own.
MAX_SOURCES = 4
RESIDUAL_PENALTY = 1.5


@dataclass(frozen=True)
class Recipe:
    """What to use. `shares` are the target's class shares if they are known; `spare` is explained in `Opinion`."""

    shares: Array | None = None
    align: bool = True
    propagate: bool = True
    spare: int = 0
    max_source_rows: int = MAX_SOURCE_ROWS
    max_target_rows: int = MAX_TARGET_ROWS


@dataclass(frozen=True)
class Opinion:
    """Class probabilities for some rows.

    Attributes
    ----------
    X
        A sample of the unlabelled target rows, then the labelled ones, then spare source rows, judged as if they were
        the target's, for a caller that wants `Recipe.spare` rows in all. Those are dropped if the graph was used.
    rows
        The sample's indices in the task's `X_target`.
    voted, beliefs
        The probabilities before the graph and after it.
    shares
        The target's class shares.
    votes
        The experts behind `voted`.
    source
        The source rows that were used.
    coupling
        How well the source's neighbours predict its labels; 0 if that wasn't needed.
    """

    X: Matrix
    rows: Array
    voted: Array
    beliefs: Array
    shares: Array
    votes: Votes
    source: Sample
    coupling: float


def consult(task: Task, recipe: Recipe) -> Opinion:
    """Judge a sample of the task's target rows. Time and memory are linear in the rows, and soon constant."""
    n_source, task = len(task.y), task.pooled()
    origins = np.zeros(len(task.y), np.intp) if task.sources is None else task.sources
    labelled = np.arange(len(task.y)) >= n_source
    # A class that only the labelled target rows have must be learnt from those.
    teaching = ~labelled | ~np.isin(task.y, task.y[~labelled])

    def sample_of(chosen: Array) -> Sample:
        rows = np.flatnonzero(chosen)
        # Indices stand in for the rows, so that only those drawn are copied.
        drawn = Sample(rows, task.y[rows], task.weights[rows]).at_most(recipe.max_source_rows, task.seed)
        return Sample.of(task.X[drawn.X], drawn.y, drawn.counts)

    source = sample_of(teaching)
    X_target = task.X[:0] if task.X_target is None else task.X_target
    rows = sample_indices(X_target.shape[0], recipe.max_target_rows, task.seed)
    known = sample_rows(np.flatnonzero(labelled), MAX_LABELLED_ROWS, task.seed)
    n_target = len(rows) + len(known)
    X = stack([X_target[rows], task.X[known], sample_rows(source.X, max(0, recipe.spare - n_target), task.seed)])
    embedding = Embedding.fit(source, X[:n_target] if n_target else None, task.seed)
    question = Question(X, embedding, n_target, recipe.shares, recipe.align, task.seed)

    voters = [source]
    names, sizes = np.unique(origins[~labelled], return_counts=True)
    for name in names[np.argsort(-sizes, kind="stable")[:MAX_SOURCES]] if len(names) > 1 and n_target else ():
        if np.bincount(task.y[origins == name], minlength=source.n_classes).min() > 1:
            voters.append(sample_of(origins == name))
    votes = _pool([vote(each, question) for each in voters], voters)

    aligned = sphere(votes.embedding(X))
    mine, y_known = slice(len(rows), n_target), task.y[known]
    if len(known):
        votes = _reweigh(votes, mine, y_known)
    voted = np.tensordot(votes.weights, votes.probabilities, 1)
    if len(known) > 1:
        voted = _correct(voted, aligned, mine, y_known, task.seed)

    beliefs, coupling = voted.copy(), 0.0
    if votes.shifted and recipe.propagate:
        few = source.at_most(ROWS_FOR_COUPLING, task.seed)
        coupling = graph.coupling(few, sphere(embedding(few.X)))
        firmness = graph.FIRMNESS if recipe.shares is None else 0.9
        spread = graph.propagate(voted[:n_target], aligned[:n_target], coupling, votes.shares, firmness, y_known)
        if spread is not None:
            beliefs = spread
    if votes.shifted:
        # Source rows are then a poor stand-in for the target's, and must not outnumber a full sample of those.
        beliefs = beliefs[: max(n_target, recipe.max_target_rows)]
        X, voted = X[: len(beliefs)], voted[: len(beliefs)]
    beliefs[mine] = np.eye(source.n_classes)[y_known]
    shares = votes.shares
    if votes.shifted and recipe.shares is None:
        shares = (shares + beliefs[:n_target].mean(axis=0)) / 2
    return Opinion(X, rows, voted, beliefs, shares, votes, source, coupling)


def _pool(polls: list[Votes], voters: list[Sample]) -> Votes:
    """One committee from that of all sources together, which comes first, and each one's own. The nearer count more."""
    if len(polls) == 1:
        return polls[0]
    weights = np.array([voter.size / (poll.distance + 1e-3) for poll, voter in zip(polls, voters, strict=True)])
    weights /= weights.sum()
    return replace(
        polls[0],
        probabilities=np.concatenate([poll.probabilities for poll in polls]),
        weights=np.concatenate([weight * poll.weights for weight, poll in zip(weights, polls, strict=True)]),
        shares=weights @ np.array([poll.shares for poll in polls]),
        shifted=polls[int(weights.argmax())].shifted,
    )


def _reweigh(votes: Votes, labelled: slice, y: Array) -> Votes:
    """Bayesian model averaging, tempered because no expert is the true model."""
    likelihoods = np.log(votes.probabilities[:, labelled][:, np.arange(len(y)), y] + 0.02).sum(axis=1)
    return replace(votes, weights=softmax(np.log(votes.weights + 1e-12) + likelihoods / np.sqrt(len(y))))


def _correct(probabilities: Array, rows: Array, labelled: slice, y: Array, seed: int) -> Array:
    """Add a kernel regression of the labelled rows' residuals, which takes over as they grow many."""
    residuals = np.eye(probabilities.shape[1])[y] - probabilities[labelled]
    features = KernelFeatures(sample_rows(rows[labelled], 300, seed), gamma=1.0)(rows)
    seen = features[labelled]
    coef = np.linalg.solve(seen.T @ seen + RESIDUAL_PENALTY * np.eye(seen.shape[1]), seen.T @ residuals)
    return tilt(np.maximum(probabilities + features @ coef, 1e-3))
