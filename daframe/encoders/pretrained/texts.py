"""Texts → embeddings."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil

import numpy as np

from daframe.arrays import Array
from daframe.encoders.base import Values
from daframe.encoders.pretrained.hub import ModelFiles
from daframe.encoders.pretrained.network import GPU_BATCH_FACTOR, SAFELY, load_network, loading
from daframe.errors import DaframeError

BATCH_TOKENS = 512
#: Windows are padded to a multiple of this many tokens.
LENGTH_STEP = 4


class TextNetwork:
    """A long text is cut into equal windows, whose embeddings are averaged.

    Rounding depends on a batch's shape, and in bfloat16 that could change a row's class. So the shape of the batch that
    a window goes into follows from the window's own length, and in bfloat16 a batch that isn't full is filled up.
    """

    def __init__(
        self, files: ModelFiles, device: str, precision: str, prefix: str, window: int, max_windows: int
    ) -> None:
        from transformers import AutoTokenizer

        self.prefix, self.max_windows = prefix, max_windows
        with loading(files, "text"):
            self.model = load_network(files, "text", device, precision)
            self.tokenizer = AutoTokenizer.from_pretrained(files.folder, **SAFELY)
            pooling = files.settings("1_Pooling/config.json")
            trained_length = files.settings("sentence_bert_config.json").get("max_seq_length") or window
        # Without its files, transformers makes a tokenizer that reads every word as unknown.
        if len(self.tokenizer) <= len(self.tokenizer.all_special_ids):
            raise DaframeError(f"{files.name} has no tokenizer.json or vocabulary.")
        self.first_token = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
        self.last_token = pooling.get("pooling_mode_lasttoken") or pooling.get("pooling_mode") == "lasttoken"
        positions = getattr(self.model.config, "max_position_embeddings", window)
        self.window = min(window, trained_length, positions, self.tokenizer.model_max_length)
        self.prefix_ids = self._tokens([prefix.strip()])[0]
        probe = self.tokenizer("a", return_special_tokens_mask=True)
        ordinary = np.flatnonzero(np.equal(probe["special_tokens_mask"], 0))
        self.opening = probe["input_ids"][: ordinary[0]] + self.prefix_ids
        self.closing = probe["input_ids"][ordinary[-1] + 1 :]
        self.room = self.window - len(self.opening) - len(self.closing)
        if self.room < 1:
            raise DaframeError(f"A window of {self.window} tokens has no room for text beside encoder.prefix.")

    def __call__(self, texts: Values) -> Array:
        tokens = self._tokens([self.prefix + (text or "") for text in texts])
        windows = [self._windows(ids[len(self.prefix_ids) :]) for ids in tokens]
        embedded = self._embed([window for own in windows for window in own])
        starts = np.cumsum([0, *map(len, windows[:-1])])
        return np.add.reduceat(embedded, starts)

    def _tokens(self, texts: list[str]) -> list[list[int]]:
        # Half of a surrogate pair, as a cut-off emoji leaves in JSON, would stop the tokenizer.
        texts = [text.encode(errors="replace").decode() for text in texts]
        return self.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]

    def _windows(self, ids: list[int]) -> list[list[int]]:
        """Of too many windows, those kept are evenly spread from the first to the last."""
        count = max(1, ceil(len(ids) / self.room))
        edges = np.linspace(0, len(ids), count + 1).round().astype(int)
        kept = np.linspace(0, count - 1, min(count, self.max_windows)).round().astype(int)
        # A model without special tokens would have nothing to read in an empty text.
        return [self.opening + ids[edges[index] : edges[index + 1]] + self.closing or [0] for index in kept]

    def _embed(self, windows: Sequence[list[int]]) -> Array:
        by_length = defaultdict(list)
        for index, window in enumerate(windows):
            by_length[min(self.window, LENGTH_STEP * ceil(len(window) / LENGTH_STEP))].append(index)
        batch_tokens = BATCH_TOKENS * (1 if self.model.device.type == "cpu" else GPU_BATCH_FACTOR)
        rows: dict[int, Array] = {}
        for length, indices in by_length.items():
            size = max(1, batch_tokens // length)
            for start in range(0, len(indices), size):
                batch = indices[start : start + size]
                rows.update(zip(batch, self._forward([windows[index] for index in batch], size, length), strict=True))
        return np.array([rows[index] for index in range(len(windows))])

    def _forward(self, windows: list[list[int]], size: int, length: int) -> list[Array]:
        import torch

        if self.model.dtype == torch.float32:
            size = len(windows)
        ids = np.full((size, length), self.tokenizer.pad_token_id or 0)
        mask = np.zeros((size, length), np.int64)
        mask[:, 0] = 1  # Attention over no token at all is undefined, even in the rows that only fill the batch.
        for row, window in enumerate(windows):
            ids[row, : len(window)], mask[row, : len(window)] = window, 1
        with torch.inference_mode():
            inputs = {"input_ids": ids, "attention_mask": mask}
            output = self.model(**{key: torch.from_numpy(value).to(self.model.device) for key, value in inputs.items()})
            states = output.last_hidden_state.float().cpu().numpy()
        return [self._pool(states[row, : len(window)]) for row, window in enumerate(windows)]

    def _pool(self, states: Array) -> Array:
        if self.first_token or self.last_token:
            # A view would keep the whole batch's states in memory.
            return states[0 if self.first_token else -1].copy()
        return states.mean(axis=0)
