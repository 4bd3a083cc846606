"""Format 1, which skops wrote and which named daframe's classes by their paths in release 0.1.

`reader` reads the file, and hands the state of each such class to a migration in one of the other modules.
"""

from daframe.storage.format1 import adaptive, predictor, preparation, similarities
from daframe.storage.format1.reader import read

__all__ = ["adaptive", "predictor", "preparation", "read", "similarities"]
