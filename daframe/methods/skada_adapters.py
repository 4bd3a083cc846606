"""SKADA's shallow methods, for comparison. They need SKADA itself, the extra `skada`."""

import copy
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.utils.validation import has_fit_parameter

from daframe.arrays import Array, Matrix, dense, require_memory, varying_columns
from daframe.errors import DaframeError, require_known, unknown
from daframe.learners.scikit import build_classifier
from daframe.methods.base import Method
from daframe.methods.scikit_learn import as_indices, decision_values
from daframe.methods.skada_catalogue import CATALOGUE, SCORERS
from daframe.methods.skada_classifiers import WithMargins
from daframe.methods.tuning.candidates import given_validator
from daframe.methods.tuning.lists import is_list
from daframe.methods.tuning.refit import for_all_classes
from daframe.methods.tuning.variants import SHORT_CLASSIFIERS
from daframe.registry import make, register
from daframe.task import Prepared, Task
from daframe.validators import NoValidation, Validator

C_VALUES = [1.0, 0.1, 10.0, 100.0]
SHORT_PARAMS: dict[str, dict[str, Any]] = {"svc": {"break_ties": True}, "logistic": {"max_iter": 1000}}
DEFAULT_SCORER = "CircularValidation"
SOURCE, TARGET, HIDDEN = 1, -1, -1
#: Stands for an SVC's −1, no limit, to which the gradual method would add its 100 steps.
UNLIMITED_STEPS = 10**8


@contextmanager
def _skada() -> Iterator[Any]:
    """SKADA with the metadata routing that it needs. Importing it turns that on for good, unless inside this."""
    with config_context(enable_metadata_routing=True), warnings.catch_warnings():
        for category in (UserWarning, RuntimeWarning):  # One for each poor candidate of a grid.
            warnings.simplefilter("ignore", category)
        import skada

        yield skada


def _seed(estimator: Any, seed: int) -> None:
    if estimator.get_params(deep=False).get("random_state", 0) is None:
        estimator.set_params(random_state=seed)


@register("method", "skada")
class Skada(Method):
    """One of SKADA's shallow methods, with any scikit-learn classifier.

    Parameters
    ----------
    adapter : str
        One of `CATALOGUE`.
    classifier : str or estimator
        "svc" or "logistic", whose C is tuned by default; the import path of a classifier's class; or a classifier.
    params : mapping or None
        The classifier's parameters.
    grid : mapping or None
        A value or a list for `C` or for parameters of the adapter, in place of the default ones.
    validator : str, mapping or Validator
        "auto" is the one that computes `scorer`.
    scorer : str or None
        One of `SCORERS`. With None nothing is tuned, and the first value of each parameter is used.
    splits : int
        The folds of `scorer`.
    """

    shared_settings = (*Method.shared_settings, "scorer", "splits")
    stored_types = tuple(entry.path for entry in CATALOGUE.values() if entry.maps_target)

    #: A mask of the columns that aren't constant. The others would change SVC's width, and make covariances singular.
    columns_: Array | None = None
    #: The fitted adapter, for mapping held-out source rows. A saved model leaves it out.
    _source_adapter: Any = None

    def __init__(
        self,
        adapter: str = "LinearOTMapping",
        *,
        classifier: Any = "svc",
        params: Any = None,
        grid: Any = None,
        validator: Any = "auto",
        scorer: str | None = DEFAULT_SCORER,
        splits: int = 3,
        preprocessor: Any = None,
        random_state: Any = None,
    ) -> None:
        self.adapter = adapter
        self.classifier = classifier
        self.params = params
        self.grid = grid
        self.validator = validator
        self.scorer = scorer
        self.splits = splits
        self.preprocessor = preprocessor
        self.random_state = random_state

    def check_parts(self) -> None:
        if find_spec("skada") is None:
            raise DaframeError("method=skada needs SKADA: pip install skada.")
        for key, valid in (("adapter", CATALOGUE), ("scorer", (*SCORERS, None))):
            if getattr(self, key) not in valid:
                raise unknown(f"method.{key}", getattr(self, key), valid)
        if CATALOGUE[self.adapter].needs_torch and find_spec("torch") is None:
            raise DaframeError(f"SKADA's {self.adapter} needs PyTorch: pip install torch.")
        if self.scorer not in (DEFAULT_SCORER, None) and given_validator(self) is not None:
            raise DaframeError("method.scorer and validator both say how to tune. Set only validator.")
        if not isinstance(self.grid, Mapping | None):
            raise DaframeError(f"method.grid must map parameters to values, not {self.grid!r}.")
        if "C" in (self.grid or {}) and "C" in (self.params or {}):
            raise DaframeError("method.grid.C and method.params.C are the same setting. Set only one.")
        classifier, name = self.build(), f"SKADA's {self.adapter}"
        if self.adapter.endswith(("Reweight", "JDOT")) and not has_fit_parameter(classifier, "sample_weight"):
            raise DaframeError(f"{name} weighs rows, and {type(classifier).__name__} takes no sample weights.")

    def build(self) -> Any:
        """The unfitted classifier."""
        if not self._has_short_name():
            return build_classifier(self.classifier, self.params, "method")
        classifier = build_classifier(SHORT_CLASSIFIERS[self.classifier], SHORT_PARAMS[self.classifier], "method")
        return build_classifier(classifier, self.params, "method")

    def _has_short_name(self) -> bool:
        return isinstance(self.classifier, str) and self.classifier in SHORT_CLASSIFIERS

    def _tuning_validator(self, task: Task) -> Validator:
        if self.scorer is None:
            return NoValidation()
        return make("validator", {"name": SCORERS[self.scorer], "folds": max(2, self.splits)})

    def _tuning_defaults(self, task: Task) -> dict[str, Any]:
        tunes_c = self._has_short_name() and "C" not in (self.params or {})
        grid = ({"C": C_VALUES} if tunes_c else {}) | CATALOGUE[self.adapter].grid | dict(self.grid or {})
        grid = {key: list(values) if is_list(values) else [values] for key, values in grid.items()}
        if "n_components" in grid:
            width = int(varying_columns(task.X, task.X_target).sum())
            counts = [min(count, width) if count else count for count in grid["n_components"]]
            grid["n_components"] = list(dict.fromkeys(counts))
        return {"grid": {key: values[0] if len(values) == 1 else {"grid": values} for key, values in grid.items()}}

    def _fit(self, task: Task) -> None:
        if task.X_target is None:
            raise DaframeError("method=skada needs unlabelled target rows: call fit(X, y, X_target=...).")
        if np.ptp(task.weights):
            raise DaframeError("method=skada takes no sample weights.")
        if self.adapter == "DASVM" and len(task.classes) > 2:
            raise DaframeError(f"SKADA's DASVM takes two classes, not {len(task.classes)}.")
        entry, (n, width), n_target = CATALOGUE[self.adapter], task.X.shape, task.X_target.shape[0]
        cells = (n + n_target + width) * width + ((n + n_target) ** 2 if entry.pairwise else 0)
        require_memory(4 * cells, "method=skada", "Use fewer rows or columns.")
        self.columns_ = varying_columns(task.X, task.X_target)
        X = np.vstack([dense(task.X), dense(task.X_target)])[:, self.columns_]
        y = np.append(task.y, np.full(n_target, HIDDEN))
        domains = np.append(SOURCE + self._source_indices(task), np.full(n_target, TARGET))
        with _skada() as skada:
            method, classifier = self._unfitted(task)
            try:
                adapter, self.classifier_ = self._fitted(skada, method, classifier, X, y, domains)
            except (ValueError, IndexError, RuntimeError) as error:
                raise DaframeError(f"SKADA's {self.adapter} failed: {error}") from error
        # The routing requests refer back to the classifier, a cycle, which a saved model can't hold.
        vars(self.classifier_).pop("_metadata_request", None)
        # The other adapters only move, weigh or label the rows to learn from, so prediction doesn't need them.
        self.adapter_ = adapter if entry.maps_target else None
        self._source_adapter = adapter if entry.maps_target or self.adapter.endswith("Mapping") else None

    def _source_indices(self, task: Task) -> Array:
        """JCPOT is made for several sources, if each has every class. The other methods take them as one."""
        if self.adapter == "JCPOTLabelProp" and task.sources is not None:
            cells = len(np.unique(np.column_stack([task.sources, task.y]), axis=0))
            if cells == len(np.unique(task.sources)) * len(task.classes):
                return task.sources
        return np.zeros_like(task.y)

    def _unfitted(self, task: Task) -> tuple[Any, Any]:
        """SKADA's method, and the classifier."""
        entry, settings, classifier = CATALOGUE[self.adapter], dict(self.grid or {}), self.build()
        if "C" in settings:
            classifier = build_classifier(classifier, {"C": settings.pop("C")}, "method")
        classifier.set_params(**as_indices(classifier.get_params(), task))
        _seed(classifier, task.seed)
        if self.adapter == "JDOT" and not hasattr(classifier, "predict_proba"):
            settings.setdefault("metric", "hinge")
        if self.adapter in ("JDOT", "DASVM") and not hasattr(classifier, "decision_function"):
            classifier = WithMargins(classifier)
        if self.adapter == "Gradual":  # It raises `max_iter` at each step, whatever the classifier.
            steps = getattr(classifier, "max_iter", None) or 0
            classifier.max_iter = UNLIMITED_STEPS if steps < 0 else steps
        cls = resolve_name(entry.path)
        require_known(f"key of method.grid for {self.adapter}:", settings, ["C", *cls._get_param_names()])
        method = cls(**settings) if entry.is_adapter else cls(base_estimator=classifier, **settings)
        _seed(method, task.seed)
        if self.adapter == "Gradual":  # All its instances share one default transport.
            method.ot_method = copy.deepcopy(method.ot_method)
        return method, classifier

    def _fitted(self, skada: Any, method: Any, classifier: Any, X: Array, y: Array, domains: Array) -> tuple[Any, Any]:
        """The adapter, if it maps rows, and the classifier."""
        if self.adapter.endswith("Reweight"):
            weights = method.fit_transform(X, y, sample_domain=domains)[1]["sample_weight"]
            # SKADA's pipeline would keep a class without weight, which leaves an SVC broken.
            rows = np.isin(y, y[(domains != TARGET) & (weights > 0)])
            return None, classifier.fit(X[rows], y[rows], sample_weight=weights[rows])
        if CATALOGUE[self.adapter].is_adapter:
            adapter, classifier = skada.make_da_pipeline(method, classifier).fit(X, y, sample_domain=domains)
            return adapter.get_estimator(), classifier.get_estimator()
        method.fit(X, y, sample_domain=domains)
        attribute = {"JDOT": "estimator_", "DASVM": "base_estimator_", "Gradual": "base_estimator"}[self.adapter]
        classifier = getattr(method, attribute)
        return None, classifier.classifier_ if isinstance(classifier, WithMargins) else classifier

    def _decide(self, X: Matrix) -> Array:
        return self._values(X, self.adapter_, TARGET)

    def _scores_as_source(self, rows: Prepared) -> Array:
        return self._values(rows.numbers, self._source_adapter, SOURCE)

    def _values(self, X: Matrix, adapter: Any, domain: int) -> Array:
        X = dense(X if self.columns_ is None else X[:, self.columns_])
        if adapter is not None:
            with _skada():
                X = adapter.transform(X, sample_domain=np.full(len(X), domain), allow_source=True)
        # A classifier that learnt from propagated labels may not have seen every class.
        return for_all_classes(decision_values(self.classifier_, X), self.classifier_.classes_, len(self.classes_))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_source_adapter"}
