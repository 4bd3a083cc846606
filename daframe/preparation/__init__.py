"""From raw rows to numbers: the scikit-learn pipeline that is stored with the model.

Saved models name these classes and hold their attributes, so both are part of the model's file format.
"""

from daframe.preparation.columns import Columns, Width
from daframe.preparation.encoder import Encoder
from daframe.preparation.pipeline import Preparation
from daframe.preparation.scaling import Projection, Scaler

__all__ = ["Columns", "Encoder", "Preparation", "Projection", "Scaler", "Width"]
