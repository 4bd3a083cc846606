import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from daframe.encoders.cache import Encoding, encode_once
from daframe.progress import listening


def numbers(computed, identity="numbers", pause=0.0):
    def compute(values):
        if "stop" in values:
            raise KeyboardInterrupt
        computed.extend(values)
        time.sleep(pause)
        return np.array([[float(value), 1] for value in values])

    return Encoding(identity, 2, np.float32, lambda value: value and value.encode(), compute, lambda _: 0.5)


def test_each_content_is_encoded_once_for_each_encoding():
    computed = []
    rows = encode_once(["2", None, "1", "2", "nan"], numbers(computed), "")
    np.testing.assert_array_equal(rows, [[2, 1], [np.nan] * 2, [1, 1], [2, 1], [np.nan] * 2])
    assert encode_once(["3", "1"], numbers(computed), "")[:, 0].tolist() == [3, 1]
    encode_once(["1"], numbers(computed, "another"), "")
    assert computed == ["2", "1", "nan", "3", "1"]


def test_parallel_jobs_share_the_work():
    computed = []
    jobs = [[str(n) for n in range(start, start + 8)] for start in (0, 0, 3, 5)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda values: encode_once(values, numbers(computed, pause=0.01), ""), jobs))
    assert sorted(map(int, computed)) == list(range(13))
    assert [rows[:, 0].tolist() for rows in results] == [list(map(int, values)) for values in jobs]


def test_an_interruption_keeps_the_finished_steps():
    computed, progress = [], []
    with listening(lambda *step: progress.append(step)), pytest.raises(KeyboardInterrupt):
        encode_once(["1", "2", "stop"], numbers(computed), "Counting")
    encode_once(["1", "2"], numbers(computed), "")
    assert computed == ["1", "2"] and progress == [("Counting", 0, 3), ("Counting", 2, 3)]


def test_a_cache_that_cannot_be_used_stops_nothing(monkeypatch, caplog):
    encode_once(["1"], numbers([]), "")
    (file := next(Path("cache").rglob("*.sqlite"))).write_bytes(b"damaged" * 100)
    assert encode_once(["1"], numbers([]), "").tolist() == [[1, 1]] and file.name in caplog.text
    monkeypatch.setenv("DAFRAME_CACHE", str(file))
    assert encode_once(["1"], numbers([]), "").tolist() == [[1, 1]]
