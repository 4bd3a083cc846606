"""Where the two domains come from."""

from daframe.datasets.base import Dataset, Domains

__all__ = ["Dataset", "Domains"]
