"""What storage knows of scikit-learn's private names and state.

Compiled code follows the indices in a fitted estimator without checking them, so they are checked here when a file is
opened.
"""

import inspect
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
import sklearn
from sklearn.base import BaseEstimator

from daframe.arrays import Array
from daframe.storage.checks import check_children, require, within

#: Modules whose classes are all plain parts of fitted estimators.
MODULES_OF_PARTS = (
    "sklearn._loss._loss",
    "sklearn._loss.link",
    "sklearn._loss.loss",
    "sklearn.calibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor",
    "sklearn.gaussian_process.kernels",
    "sklearn.linear_model._sgd_fast",
    "sklearn.metrics._scorer",
    "sklearn.model_selection._split",
    "sklearn.neural_network._stochastic_optimizers",
    "sklearn.utils._bunch",
)
#: Packages whose public functions only compute, and which estimators take as parameters.
PACKAGES_OF_FUNCTIONS = ("sklearn.feature_selection", "sklearn.metrics")
COMPILED_LOSSES = "sklearn._loss._loss"
#: A list that warns when it is read, which version 1.6 keeps in a ColumnTransformer.
REMAINDER_COLUMNS = ("sklearn.compose._column_transformer", "_RemainderColsList")
VERSION = "_sklearn_version"
TREE = ("sklearn.tree._tree", "Tree")
NEIGHBOUR_INDICES = {"kd_tree": "KDTree", "ball_tree": "BallTree"}


def trusted(module: str, name: str) -> Any:
    """An estimator, a part of one or a scoring function of scikit-learn; None for anything else."""
    parts = module.split(".")
    if parts[0] != "sklearn" or len(parts) < 2 or "tests" in parts or parts[1] == "externals":
        return None
    if parts[1] not in (*sklearn.__all__, "_loss", "utils"):
        return None
    found = getattr(import_module(module), name, None)
    if inspect.isclass(found):
        is_estimator = issubclass(found, BaseEstimator) and found.__module__.startswith("sklearn.")
        return found if is_estimator or module_of(found) in MODULES_OF_PARTS else None
    package = ".".join(parts[:2])
    is_score = package in PACKAGES_OF_FUNCTIONS and name in import_module(package).__all__
    return found if is_score or name == "check_array" else None


def module_of(thing: Any) -> str:
    """A class's or function's module. In version 1.6 the compiled losses give only the last part of theirs."""
    module = getattr(thing, "__module__", None) or ""
    return COMPILED_LOSSES if module == "_loss" else module


def is_compiled_loss(cls: type) -> bool:
    """Such an object is built by calling its class, and has no other state that prediction needs."""
    return module_of(cls) == COMPILED_LOSSES


def portable_state(cls: type, state: dict[str, Any]) -> dict[str, Any]:
    """The state without the version, the requests of metadata routing, and the neighbours' index, which is rebuilt."""
    state = {key: value for key, value in state.items() if key not in (VERSION, "_metadata_request")}
    if "_tree" in state and "NeighborsBase" in _ancestry(cls):
        state["_tree"] = None
    return state


def current_state(cls: type, state: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """The state as this version takes it without a warning. The model's probe shows whether it predicts the same."""
    if not cls.__module__.startswith("sklearn."):
        return state
    # The default of a parameter that is on its way out, which another version would take for a setting.
    unset = {key: defaults[key] for key in defaults if isinstance(state[key], str) and state[key] == "deprecated"}
    return state | unset | {VERSION: sklearn.__version__}


def tree_fields(tree: Any) -> dict[str, Any]:
    """The arguments of `build_tree`."""
    _, arguments, state = tree.__reduce__()
    return {"arguments": arguments, "state": state}


def build_tree(arguments: tuple[Any, ...], state: dict[str, Any]) -> Any:
    """A decision tree's compiled table of nodes."""
    from sklearn.tree._tree import NODE_DTYPE, Tree

    # Versions differ in the fields of a node. One that the other version lacks must be unused.
    given = state["nodes"]
    nodes = np.zeros(len(given), NODE_DTYPE)
    for field in set(given.dtype.names) & set(NODE_DTYPE.names):
        nodes[field] = given[field]
    n_features, n_classes, n_outputs = arguments[:3]
    require(len(n_classes) == n_outputs > 0 and n_classes.min() > 0, "a tree has no outputs")
    require(state["node_count"] == len(nodes), "a tree miscounts its nodes")
    splits = nodes["left_child"] != -1
    check_children(splits, nodes["left_child"], nodes["right_child"])
    require(within(nodes["feature"][splits], n_features), "a tree splits on a column that isn't there")
    tree = Tree(*arguments)
    tree.__setstate__(state | {"nodes": nodes, "max_depth": _depth(nodes, splits)})
    return tree


def complete(part: Any) -> None:
    """Check the indices of an object that was just read, and build what wasn't stored."""
    for ancestor in _ancestry(type(part)):
        if ancestor in COMPLETIONS and hasattr(part, COMPLETIONS[ancestor][0]):
            COMPLETIONS[ancestor][1](part)


def _ancestry(cls: type) -> list[str]:
    """By name, so that opening a model doesn't import every kind of estimator."""
    return [base.__name__ for base in cls.__mro__ if base.__module__.startswith("sklearn.")]


def _depth(nodes: Array, splits: Array) -> int:
    """`decision_path` sizes its output by this, so the file's word isn't taken for it."""
    level, depth = np.zeros(1, np.intp), 0
    while (level := level[splits[level]]).size:
        level, depth = np.union1d(nodes["left_child"][level], nodes["right_child"][level]), depth + 1
    return depth


def _check_tree(estimator: Any, width: int | None = None) -> None:
    """`width` is that of the rows which an ensemble hands to the tree without a check."""
    tree = estimator.tree_
    is_tree = "BaseDecisionTree" in _ancestry(type(estimator)) and (type(tree).__module__, type(tree).__name__) == TREE
    require(is_tree, "an ensemble of trees holds something else")
    require(tree.n_features == estimator.n_features_in_, "a tree is wider than its rows")
    require(width in (None, tree.n_features), "a tree is wider than its ensemble's rows")


def _check_forest(forest: Any) -> None:
    for tree in forest.estimators_:
        _check_tree(tree, forest.n_features_in_)


def _check_isolation_forest(forest: Any) -> None:
    for tree, columns in zip(forest.estimators_, forest.estimators_features_, strict=True):
        _check_tree(tree, np.arange(forest.n_features_in_)[columns].size)


def _check_boosting(model: Any) -> None:
    for tree in model.estimators_.ravel():
        _check_tree(tree, model.n_features_in_)
    start = model._raw_predict_init(np.zeros((2, model.n_features_in_), np.float32))
    require(start.shape == (2, model.estimators_.shape[1]), "a boosted model has more trees a round than scores")


def _check_histogram_boosting(model: Any) -> None:
    width = model.n_features_in_
    if model._preprocessor is not None:
        width = model._preprocess_X(np.full((1, width), np.nan), reset=False).shape[1]
    is_category = model._bin_mapper.is_categorical_.astype(bool)
    require(is_category.shape == (width,), "a boosted model miscounts its columns")
    for tree in (tree for trees in model._predictors for tree in trees):
        nodes, sets = tree.nodes, tree.raw_left_cat_bitsets
        splits = nodes["is_leaf"] == 0
        check_children(splits, nodes["left"], nodes["right"])
        require(within(nodes["feature_idx"][splits], width), "a tree splits on a column that isn't there")
        by_category = nodes[splits & (nodes["is_categorical"] != 0)]
        # Eight 32-bit words hold a bit for each of the 256 possible categories.
        has_sets = sets.shape[1] == 8 and within(by_category["bitset_idx"], len(sets))
        require(has_sets and is_category[by_category["feature_idx"]].all(), "a tree splits on unknown categories")


def _complete_neighbours(model: Any) -> None:
    from sklearn import neighbors

    rows = model._fit_X
    require(model.n_samples_fit_ == rows.shape[0], "a model of neighbours miscounts its rows")
    require(model.n_features_in_ == rows.shape[1], "a model of neighbours miscounts its columns")
    if hasattr(model, "classes_") and not model.outputs_2d_:
        has_labels = len(model._y) == rows.shape[0] and within(model._y, len(model.classes_))
        require(has_labels, "a model of neighbours has labels outside its classes")
    if model._fit_method in NEIGHBOUR_INDICES:
        index = getattr(neighbors, NEIGHBOUR_INDICES[model._fit_method])
        model._tree = index(rows, model.leaf_size, metric=model.effective_metric_, **model.effective_metric_params_)


def _check_support_vectors(model: Any) -> None:
    counts, n_vectors = model._n_support, len(model.support_)
    is_classifier = hasattr(model, "classes_")
    n_classes = len(counts) if is_classifier else 2
    n_pairs = n_classes * (n_classes - 1) // 2
    consistent = [
        model._dual_coef_.shape == (n_classes - 1, n_vectors),
        model._intercept_.shape == (n_pairs,),
        not is_classifier or (counts.min() >= 0 and counts.sum() == n_vectors),
        len(model._probA) == len(model._probB) and len(model._probA) in (0, n_pairs),
        within(model.support_, model.shape_fit_[0]),
        model.kernel == "precomputed" or model.support_vectors_.shape == (n_vectors, model.n_features_in_),
    ]
    require(all(consistent), "the arrays of a support vector machine don't fit together")


#: For a base class: the attribute that shows it to be fitted, and what then has to be done.
COMPLETIONS: dict[str, tuple[str, Callable[[Any], None]]] = {
    "BaseDecisionTree": ("tree_", _check_tree),
    "BaseForest": ("estimators_", _check_forest),
    "IsolationForest": ("estimators_", _check_isolation_forest),
    "BaseGradientBoosting": ("estimators_", _check_boosting),
    "BaseHistGradientBoosting": ("_predictors", _check_histogram_boosting),
    "NeighborsBase": ("_fit_method", _complete_neighbours),
    "BaseLibSVM": ("support_", _check_support_vectors),
}
