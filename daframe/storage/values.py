"""The types that a file holds as a tag and named fields, because they can't be built from a class and attributes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from types import MethodType
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from daframe.arrays import Array
from daframe.storage import boosters, names, scikit_learn
from daframe.storage.checks import require

BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


@dataclass(frozen=True)
class ValueType:
    """`build(**fields(value))` equals a value for which `matches` is true."""

    matches: Callable[[Any], bool]
    fields: Callable[[Any], dict[str, Any]]
    build: Callable[..., Any]


def _exactly(cls: type) -> Callable[[Any], bool]:
    return lambda value: type(value) is cls


def _named(path: tuple[str, str]) -> Callable[[Any], bool]:
    """Matches a class without importing it."""
    return lambda value: (type(value).__module__, type(value).__name__) == path


def _collection(cls: type) -> ValueType:
    return ValueType(_exactly(cls), lambda value: {"items": list(value)}, lambda items: cls(items))


def object_array(items: list[Any], shape: tuple[int, ...]) -> Array:
    return np.fromiter(items, dtype=object, count=len(items)).reshape(shape)


def _sparse_fields(matrix: Any) -> dict[str, Any]:
    rows = matrix.tocsr()
    arrays = {"data": rows.data, "indices": rows.indices, "indptr": rows.indptr}
    return arrays | {"shape": matrix.shape, "layout": matrix.format, "is_array": isinstance(matrix, sparse.sparray)}


def _sparse(data: Array, indices: Array, indptr: Array, shape: tuple[int, ...], layout: str, is_array: bool) -> Any:
    rows = (sparse.csr_array if is_array else sparse.csr_matrix)((data, indices, indptr), shape)
    rows.check_format(full_check=True)
    return rows.asformat(layout)


def _bit_generator(state: dict[str, Any]) -> np.random.BitGenerator:
    require(state["bit_generator"] in BIT_GENERATORS, "a random generator is of an unknown kind")
    return getattr(np.random, state["bit_generator"])()


def _generator(state: dict[str, Any]) -> np.random.Generator:
    generator = np.random.Generator(_bit_generator(state))
    generator.bit_generator.state = _checked_position(state)
    return generator


def _random_state(state: dict[str, Any]) -> np.random.RandomState:
    generator = np.random.RandomState(_bit_generator(state))
    generator.set_state(_checked_position(state))
    return generator


def _checked_position(state: dict[str, Any]) -> Any:
    """Two of NumPy's generators keep an index into a buffer, and take any number for it."""
    inner = state["state"]
    require(0 <= inner.get("pos", 0) <= len(inner.get("key", ())), "a random generator is past its end")
    require(state.get("buffer_pos", 0) >= 0, "a random generator is before its start")
    return state


def _method_fields(method: MethodType) -> dict[str, Any]:
    _method(method.__self__, method.__name__)
    return {"owner": method.__self__, "name": method.__name__}


def _method(owner: Any, name: str) -> MethodType:
    path = f"{type(owner).__module__}.{type(owner).__name__}.{name}"
    if path not in names.listed_types():
        raise names.UntrustedError(path)
    return getattr(owner, name)


def _scalar_fields(value: np.generic) -> dict[str, Any]:
    """JSON holds the usual numbers exactly, which spares each a file of its own."""
    is_plain = value.dtype.kind in "biufU" and not isinstance(value, np.longdouble)
    return {"dtype": value.dtype.str, "value": value.item() if is_plain else np.asarray(value)}


TYPES = {
    "tuple": _collection(tuple),
    "set": _collection(set),
    "frozenset": _collection(frozenset),
    "dict": ValueType(
        _exactly(dict),
        lambda value: {"keys": list(value), "values": list(value.values())},
        lambda keys, values: dict(zip(keys, values, strict=True)),
    ),
    "float": ValueType(_exactly(float), lambda value: {"text": repr(value)}, lambda text: float(text)),
    "complex": ValueType(_exactly(complex), lambda value: {"real": value.real, "imag": value.imag}, complex),
    "bytes": ValueType(_exactly(bytes), lambda value: {"digits": value.hex()}, lambda digits: bytes.fromhex(digits)),
    "bytearray": ValueType(
        _exactly(bytearray), lambda value: {"digits": value.hex()}, lambda digits: bytearray.fromhex(digits)
    ),
    "path": ValueType(
        lambda value: isinstance(value, PurePath), lambda path: {"text": str(path)}, lambda text: Path(text)
    ),
    "timestamp": ValueType(
        _exactly(pd.Timestamp), lambda time: {"text": time.isoformat()}, lambda text: pd.Timestamp(text)
    ),
    "scalar": ValueType(
        lambda value: isinstance(value, np.generic), _scalar_fields, lambda dtype, value: np.asarray(value, dtype)[()]
    ),
    "dtype": ValueType(
        lambda value: isinstance(value, np.dtype),
        lambda dtype: {"empty": np.empty(0, dtype)},
        lambda empty: empty.dtype,
    ),
    "object_array": ValueType(
        lambda value: type(value) is np.ndarray and value.dtype == object,
        lambda array: {"items": list(array.ravel()), "shape": array.shape},
        object_array,
    ),
    "matrix": ValueType(_exactly(np.matrix), lambda matrix: {"data": np.asarray(matrix)}, np.asmatrix),
    "masked_array": ValueType(
        _exactly(np.ma.MaskedArray), lambda array: {"data": array.data, "mask": array.mask}, np.ma.MaskedArray
    ),
    "sparse": ValueType(sparse.issparse, _sparse_fields, _sparse),
    "generator": ValueType(_exactly(np.random.Generator), lambda rng: {"state": rng.bit_generator.state}, _generator),
    "random_state": ValueType(
        _exactly(np.random.RandomState), lambda rng: {"state": rng.get_state(legacy=False)}, _random_state
    ),
    "partial": ValueType(
        _exactly(partial),
        lambda call: {"function": call.func, "arguments": call.args, "keywords": call.keywords},
        lambda function, arguments, keywords: partial(function, *arguments, **keywords),
    ),
    "method": ValueType(_exactly(MethodType), _method_fields, _method),
    "list": ValueType(_named(scikit_learn.REMAINDER_COLUMNS), lambda value: {"items": value.data}, lambda items: items),
    "tree": ValueType(_named(scikit_learn.TREE), scikit_learn.tree_fields, scikit_learn.build_tree),
    "lightgbm": ValueType(_named(boosters.BOOSTER), boosters.booster_fields, boosters.build_booster),
}
