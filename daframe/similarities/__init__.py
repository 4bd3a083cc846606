"""Similarity functions: pairwise functions with values in [−1, 1], not necessarily symmetric or definite."""

from daframe.arrays import Matrix
from daframe.similarities.base import Similarity
from daframe.similarities.bilinear import Bilinear
from daframe.similarities.distances import Gaussian, Laplacian
from daframe.similarities.given import Function, Precomputed
from daframe.similarities.histograms import Chi2, Intersection
from daframe.similarities.normalised import GaussianST, Normalised
from daframe.similarities.products import Cosine, Linear, Polynomial

__all__ = [
    "Bilinear",
    "Chi2",
    "Cosine",
    "Function",
    "Gaussian",
    "GaussianST",
    "Intersection",
    "Laplacian",
    "Linear",
    "Matrix",
    "Normalised",
    "Polynomial",
    "Precomputed",
    "Similarity",
]
