"""An AdaptiveClassifier that was fitted in Python, evaluated as a run evaluates it."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from daframe.arrays import array_output, rows_digest
from daframe.datasets import Domains
from daframe.errors import DaframeError
from daframe.experiment import runner
from daframe.experiment.result import Result
from daframe.methods.adaptive import AdaptiveClassifier
from daframe.methods.labels import encode_as
from daframe.methods.tasks import LabelledPart, build_task, with_layouts


def evaluate(config: dict[str, Any], data: Domains, model: AdaptiveClassifier) -> Result:
    """`data` has the source that the model was fitted on. Neither the model nor its preparation is fitted again."""
    if not hasattr(model, "classes_"):
        raise DaframeError("assess takes a fitted classifier: call the AdaptiveClassifier's `fit` first.")
    y = encode_as(data.y, model.classes_)
    if set(y.tolist()) != set(range(len(model.classes_))):
        raise DaframeError(
            f"X and y must be the source of the AdaptiveClassifier, whose classes are {model.classes_.tolist()}."
        )
    # No file of rows to label is written, so none is listed.
    config = config | {"method": {"name": "adaptive"}, "labels": {"count": 0}}
    result = Result(config)
    with array_output():
        source = LabelledPart(model.prepare(data.X, "source"), y, np.ones(len(y)))
        task = build_task(source, model.prepare(data.X_target), None, model.classes_, None, None)[0]
        task = with_layouts(task, model.preprocessor_, config["seed"])
        if rows_digest(task.X_target) != getattr(model, "target_digest_", None):
            model = copy(model)
            del model.estimate_
            result.notes.append("These are not the rows that the model was adapted to, so they were estimated anew.")
        runner.evaluate(config, replace(data, y=model.classes_[y]), model, task, result)
    return result
