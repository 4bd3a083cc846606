"""Reads skops's zip of a JSON tree and arrays, and trusts the same classes as format 2."""

import json
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from scipy import sparse

from daframe.errors import DaframeError
from daframe.storage import boosters, names, scikit_learn
from daframe.storage.format1.migrations import RENAMED, REPLACED, upgraded
from daframe.storage.objects import assemble
from daframe.storage.values import TYPES, object_array

Node = dict[str, Any]

#: Where skops found what format 2 names by its public module.
PUBLIC_MODULES = {
    "_loss": scikit_learn.COMPILED_LOSSES,
    "lightgbm.sklearn": "lightgbm",
    "numpy._core._multiarray_umath": "numpy",
    "scipy.special._ufuncs": "scipy.special",
}


def read(path: str | Path) -> tuple[Any, list[type]]:
    """The stored value in today's classes, and the classes in it whose code isn't daframe's."""
    with ZipFile(path) as archive:
        reader = _Reader(archive)
        value = reader.value(json.loads(archive.read("schema.json")))
    return value, [cls for cls in reader.classes if names.is_foreign(cls)]


class _Reader:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self.classes: list[type] = []
        self._find = cache(_find)
        self._objects: dict[int, Any] = {}

    def value(self, node: Node) -> Any:
        content = node.get("content")
        match node["__loader__"], content:
            case "JsonNode", str():
                return json.loads(content)
            case "ListNode" | "SetNode" | "TupleNode", list():
                cls, items = self._class(node), [self.value(item) for item in content]
                return cls(*items) if hasattr(cls, "_fields") else cls(items)
            case "DictNode", dict():
                return assemble(self._class(node), arguments=(), entries=self._entries(node))
            case "DefaultDictNode", {"main": entries, "default_factory": factory}:
                return assemble(self._class(node), arguments=(self.value(factory),), entries=self.value(entries))
            case "NdArrayNode", _:
                return self._array(node)
            case "SparseMatrixNode", _:
                return self._sparse(node)
            case "BytesNode" | "BytearrayNode", _:
                return (bytes if node["__class__"] == "bytes" else bytearray)(self.archive.read(node["file"]))
            case "TypeNode" | "FunctionNode", _:
                return self._find(node["__module__"], node["__class__"])
            case "ObjectNode" | "ConstructorFromReduceNode" | "LossNode", _:
                if node["__id__"] not in self._objects:
                    self._objects[node["__id__"]] = self._object(node)
                return self._objects[node["__id__"]]
        return self._tagged(node)

    def _tagged(self, node: Node) -> Any:
        """The values that format 2 has a tag for."""
        match node["__loader__"], node.get("content"):
            case "SliceNode", {"start": start, "stop": stop, "step": step}:
                return slice(start, stop, step)
            case "DTypeNode", dict(empty):
                return self.value(empty).dtype
            case "MaskedArrayNode", {"data": data, "mask": mask}:
                return np.ma.MaskedArray(self.value(data), self.value(mask))
            case "RandomStateNode", dict(state):
                return TYPES["random_state"].build(self.value(state))
            case "RandomGeneratorNode", {"bit_generator": state}:
                return TYPES["generator"].build(self.value(state))
            case "PartialNode", {"func": function, "args": arguments, "kwds": keywords}:
                return TYPES["partial"].build(*map(self.value, (function, arguments, keywords)))
            case "MethodNode", {"obj": owner, "func": name}:
                return TYPES["method"].build(self.value(owner), name)
            case "TreeNode", dict(state):
                return scikit_learn.build_tree(self.value(node["__reduce__"]["args"]), self.value(state))
        raise names.UntrustedError(f"{node['__module__']}.{node['__class__']}")

    def _class(self, node: Node) -> Any:
        cls = self._find(node["__module__"], node["__class__"])
        if not isinstance(cls, type):
            raise DaframeError("it is damaged: an object's class is a function.")
        if cls not in self.classes:
            self.classes.append(cls)
        return cls

    def _object(self, node: Node) -> Any:
        module, name = node["__module__"], node["__class__"]
        if f"{module}.{name}" in REPLACED:
            return REPLACED[f"{module}.{name}"](self.value(node["content"]))
        if (module, name) == boosters.BOOSTER:
            state = self.value(node["content"])
            return boosters.build_booster(state["_handle"], state["pandas_categorical"])
        if name in scikit_learn.NEIGHBOUR_INDICES.values() and module.startswith("sklearn."):
            return None  # It is built again.
        cls = self._class(node)
        if node["__loader__"] == "LossNode":
            return assemble(cls, arguments=self.value(node["__reduce__"]["args"]))
        content = self.value(node["content"]) if "content" in node else None
        if node["__loader__"] == "ConstructorFromReduceNode":
            return assemble(cls, arguments=content)
        state = {} if content is None else content
        if isinstance(state, dict):
            state = upgraded(cls, state) or None
        return assemble(cls, state)

    def _entries(self, node: Node) -> dict[Any, Any]:
        """JSON made every key text, and the keys' types are listed apart."""
        entries = {}
        for key_type, (text, value) in zip(node["key_types"]["content"], node["content"].items(), strict=False):
            key = text if key_type["__class__"] in ("str", "str_") else json.loads(text)
            entries[self.value(key_type)(key) if key_type["__module__"] == "numpy" else key] = self.value(value)
        return entries

    def _array(self, node: Node) -> Any:
        if node["type"] == "json":
            items, shape = [self.value(item) for item in node["content"]], self.value(node["shape"])
            for _ in shape[1:]:
                items = [item for row in items for item in row]
            return object_array(items, shape)
        array = np.load(BytesIO(self.archive.read(node["file"])), allow_pickle=False)
        if node["__class__"] == "matrix":
            return np.asmatrix(array)
        return array if node["__class__"] == "ndarray" else array[()]

    def _sparse(self, node: Node) -> Any:
        matrix = sparse.load_npz(BytesIO(self.archive.read(node["file"])))
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
        return matrix


def _find(module: str, name: str) -> Any:
    if f"{module}.{name}" in RENAMED:
        return names.find(RENAMED[f"{module}.{name}"])
    return names.imported(PUBLIC_MODULES.get(module, module), name)
