"""Format 1's preparation of raw rows."""

from daframe.storage.format1.migrations import renamed

renamed(
    "daframe.datasets.preparation",
    {
        "pipeline.Preparation": "stored:preparation",
        "columns.Columns": "stored:columns",
        "columns.Width": "stored:width",
        "encoder.Encoder": "stored:table_encoder",
        "encoder.Topics": "stored:topics",
        "scaling.Scaler": "stored:scaler",
        "scaling.Projection": "stored:projection",
    },
)
