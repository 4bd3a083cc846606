"""LightGBM's trees, which are stored in its own text format.

LightGBM trusts the counts and indices in that text. So it gets only lines that were checked here, written out afresh.
"""

from typing import Any

import numpy as np

from daframe.arrays import Array
from daframe.errors import DaframeError
from daframe.storage.checks import check_children, require, within

BOOSTER = ("lightgbm.basic", "Booster")
HEADER = (
    *("version", "num_class", "num_tree_per_iteration", "label_index", "max_feature_idx", "objective"),
    *("average_output", "feature_names", "feature_infos"),
)
#: A tree's lines with one value a split, and with one a leaf. Prediction needs the first four, and `leaf_value`.
PER_SPLIT = (
    *("split_feature", "threshold", "left_child", "right_child", "decision_type"),
    *("split_gain", "internal_value", "internal_weight", "internal_count"),
)
PER_LEAF = ("leaf_value", "leaf_weight", "leaf_count")
#: The bit of `decision_type` that marks a split on categories.
CATEGORICAL = 1


def booster_fields(booster: Any) -> dict[str, Any]:
    """The arguments of `build_booster`."""
    text = booster.model_to_string().partition("end of trees")[0]
    if "\nis_linear=1" in text:
        raise DaframeError("it holds LightGBM's linear trees, which daframe won't load.")
    return {"text": text, "categories": booster.pandas_categorical}


def build_booster(text: str, categories: Any) -> Any:
    from lightgbm import Booster
    from lightgbm.basic import LightGBMError

    require("\r" not in text and "\0" not in text, "LightGBM's text has a stray character")
    header, *trees = (_lines(block) for block in text.partition("end of trees")[0].split("\nTree="))
    n_scores, width = int(header["num_class"]), int(header["max_feature_idx"]) + 1
    in_objective = [word for word in header.get("objective", "").split() if word.startswith("num_class")]
    consistent = int(header["num_tree_per_iteration"]) == n_scores > 0 and len(trees) % n_scores == 0
    require(consistent and set(in_objective) <= {f"num_class:{n_scores}"}, "LightGBM's model miscounts its classes")
    blocks = ["\n".join(["tree", *(f"{key}={header[key]}" for key in HEADER if key in header)])]
    blocks += [f"Tree={index}\n{_checked_tree(tree, width)}" for index, tree in enumerate(trees)]
    try:
        booster = Booster(model_str="\n\n".join([*blocks, "end of trees", "pandas_categorical:null\n"]))
    except LightGBMError as error:
        raise DaframeError(f"it is damaged: {error}") from error
    booster.pandas_categorical = categories
    return booster


def _lines(block: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition("=") for line in block.split("\n"))}


def _checked_tree(tree: dict[str, str], width: int) -> str:
    require(tree.get("is_linear", "0") == "0", "LightGBM's linear trees aren't supported")
    n_leaves, n_sets = int(tree["num_leaves"]), int(tree["num_cat"])
    n_splits = n_leaves - 1
    lengths = dict.fromkeys(PER_SPLIT, n_splits) | dict.fromkeys(PER_LEAF, n_leaves)
    if n_leaves == 1:
        lengths, n_sets = {"leaf_value": 1}, 0
    elif n_sets:
        bounds = _numbers(tree, "cat_boundaries")
        require(n_sets > 0 and bounds[0] == 0 and np.all(np.diff(bounds) >= 0), "a tree's sets of categories overlap")
        lengths |= {"cat_boundaries": n_sets + 1, "cat_threshold": bounds[-1]}
    values = {key: _numbers(tree, key) for key in lengths}
    require(all(len(values[key]) == length for key, length in lengths.items()), "a tree miscounts its nodes")
    if n_leaves > 1:
        _check_splits(values, n_splits, n_sets, width)
    lines = [f"num_leaves={n_leaves}", f"num_cat={n_sets}", "is_linear=0", f"shrinkage={float(tree['shrinkage'])}"]
    lines += [f"{key}={' '.join(map(str, numbers.tolist()))}" for key, numbers in values.items()]
    return "\n".join(lines)


def _numbers(tree: dict[str, str], key: str) -> Array:
    is_real = key.endswith(("_value", "_weight", "_gain")) or key == "threshold"
    return np.array(tree[key].split(), dtype=np.float64 if is_real else np.int64)


def _check_splits(values: dict[str, Array], n_splits: int, n_sets: int, width: int) -> None:
    # A child −1 − i is the leaf i. Here the leaves are numbered after the splits.
    left, right = (values[key] for key in ("left_child", "right_child"))
    require(np.all(np.maximum(left, right) < n_splits), "a tree's branch leads outside it")
    left, right = (np.where(child < 0, n_splits - 1 - child, child) for child in (left, right))
    n_nodes = 2 * n_splits + 1
    check_children(np.arange(n_nodes) < n_splits, np.resize(left, n_nodes), np.resize(right, n_nodes))
    require(within(values["split_feature"], width), "a tree splits on a column that isn't there")
    by_category = (values["decision_type"] & CATEGORICAL) != 0
    require(within(values["threshold"][by_category], n_sets), "a tree splits on unknown categories")
