"""How an experiment looks in MLflow's interface: its runs' colours, and a saved view of their table."""

import colorsys
import json
from collections.abc import Sequence

from daframe.tracking.store import Store
from daframe.tracking.tags import VERDICT

#: The view's name in the interface's address.
VIEW = "daframe"
#: Without `workflowType`, the interface opens its pages for language models.
NO_EXPERIMENT = "#/experiments?workflowType=machine_learning"
#: An experiment's tag: its methods in the order of their first runs, which gives them their colours.
METHODS = "daframe.methods"
#: Steps of this share of the colour wheel keep any number of hues far apart. The first is a blue.
GOLDEN_STEP, FIRST_HUE = 0.382, 0.58
#: In pixels: a character of a heading or a cell, and the room around them.
CHARACTER, MARGIN = 7, 50
MAX_WIDTH = 330


def colour(store: Store, experiment_id: str, method: str) -> str:
    """The colour of this method's runs, which no other method in the experiment has."""
    with store.lock("colours"):
        methods = json.loads(store.client.get_experiment(experiment_id).tags.get(METHODS, "[]"))
        if method not in methods:
            methods.append(method)
            store.client.set_experiment_tag(experiment_id, METHODS, json.dumps(methods))
    hue = (FIRST_HUE + GOLDEN_STEP * methods.index(method)) % 1
    return "#" + "".join(f"{round(255 * part):02x}" for part in colorsys.hls_to_rgb(hue, 0.45, 0.7))


def save(store: Store, experiment_id: str, parameters: Sequence[str], metrics: Sequence[str], longest: str) -> None:
    """Save the view that has these columns and the verdict. `longest` is the longest of the runs' names."""
    widths = {f"params.`{key}`": _width(key) for key in parameters}
    widths |= {f"metrics.`{key}`": _width(key) for key in metrics}
    widths[f"tags.`{VERDICT}`"] = _width("use with care")
    name = "attributes.`Run Name`"
    state = {
        "selectedColumns": list(widths),
        "columnOrder": [name, *widths],
        "columnWidths": {name: _width(longest) + MARGIN, **widths},
        # In the order of their starts, a sweep's jobs would be folded away under their parent.
        "orderByKey": "attributes.end_time",
        "orderByAsc": False,
        "runsHiddenMode": "SHOW_ALL",
    }
    store.client.set_experiment_tag(experiment_id, f"mlflow.sharedViewState.{VIEW}", json.dumps(state))


def page(experiment_id: str) -> str:
    """The view's address within the interface."""
    return f"#/experiments/{experiment_id}/runs?workflowType=machine_learning&viewStateShareKey={VIEW}"


def _width(text: str) -> int:
    return min(MAX_WIDTH, MARGIN + CHARACTER * len(text))
