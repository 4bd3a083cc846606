"""From raw rows to numbers. A fitted `Preparation` is stored with the model."""

from daframe.preparation.columns import Columns
from daframe.preparation.encoder import TableEncoder
from daframe.preparation.frames import as_frame
from daframe.preparation.inspection import SERIOUS
from daframe.preparation.pipeline import Preparation
from daframe.preparation.scaling import Projection, Scaler
from daframe.preparation.width import Width

__all__ = ["SERIOUS", "Columns", "Preparation", "Projection", "Scaler", "TableEncoder", "Width", "as_frame"]
