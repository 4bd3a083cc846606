"""One untuned fit: landmarks → similarities → weights → α; the sparse model and its prediction."""

from daframe.core.landmarks import choose_landmarks
from daframe.core.model import SparseModel
from daframe.core.parallel import map_threads
from daframe.core.space import Space, project

__all__ = ["Space", "SparseModel", "choose_landmarks", "map_threads", "project"]
