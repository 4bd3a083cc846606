"""How an experiment looks in MLflow's interface: its runs' colours, and a saved view of their table."""

import colorsys
import json
from collections.abc import Mapping, Sequence

from daframe.tracking.store import Store
from daframe.tracking.tags import VERDICT

#: The view's name in the interface's address.
VIEW = "daframe"
#: Without `workflowType`, the interface opens its pages for language models.
NO_EXPERIMENT = "#/experiments?workflowType=machine_learning"
#: An experiment's tag: its methods in the order of their first runs, which gives them their colours.
METHODS = "daframe.methods"
#: Steps of this share of the colour wheel keep any number of hues far apart. The first is a blue.
GOLDEN_STEP, FIRST_HUE = 0.618, 0.58
#: The colour of a sweep's parent, which has no method.
GREY = "#8a94a0"
#: In pixels: a character of a heading or a cell, and the room around them.
CHARACTER, MARGIN = 7, 36
MAX_WIDTH = 330
RUN_NAME = "attributes.`Run Name`"


def colour(store: Store, experiment_id: str, method: str) -> str:
    """The colour of this method's runs, which no other method in the experiment has."""
    with store.lock("colours"):
        methods = json.loads(store.client.get_experiment(experiment_id).tags.get(METHODS, "[]"))
        if method not in methods:
            methods.append(method)
            store.client.set_experiment_tag(experiment_id, METHODS, json.dumps(methods))
    hue = (FIRST_HUE + GOLDEN_STEP * methods.index(method)) % 1
    return "#" + "".join(f"{round(255 * part):02x}" for part in colorsys.hls_to_rgb(hue, 0.45, 0.7))


def save(store: Store, experiment_id: str, parameters: Mapping[str, str], metrics: Sequence[str], name: str) -> None:
    """Save the view that has these columns and the verdict. `name` and the parameters' values are the longest ones."""
    # The names say what varies too, so in a narrow window it is the parameters that are out of sight.
    widths = {f"tags.`{VERDICT}`": _width("use with care")}
    widths |= {f"metrics.`{key}`": _width(key) for key in metrics}
    widths |= {f"params.`{key}`": max(_width(key), _width(value)) for key, value in parameters.items()}
    state = {
        "selectedColumns": list(widths),
        "columnOrder": [RUN_NAME, *widths],
        "columnWidths": {RUN_NAME: _width(name) + MARGIN, **widths},
        # In the order of their starts, a sweep's jobs would be folded away under their parent.
        "orderByKey": "attributes.`end_time`",
        "orderByAsc": False,
        "runsHiddenMode": "SHOW_ALL",
    }
    store.client.set_experiment_tag(experiment_id, f"mlflow.sharedViewState.{VIEW}", json.dumps(state))


def page(experiment_id: str) -> str:
    """The view's address within the interface."""
    return f"#/experiments/{experiment_id}/runs?workflowType=machine_learning&viewStateShareKey={VIEW}"


def _width(text: str) -> int:
    return min(MAX_WIDTH, MARGIN + CHARACTER * len(text))
