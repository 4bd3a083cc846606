import errno
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from daframe.files import replacing, write_text


def test_a_failed_write_leaves_the_earlier_file_and_names_it(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("earlier")
    with pytest.raises(OSError, match=r"No space.*out\.csv"), replacing(path) as draft:
        draft.write_text("ha")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_link_is_followed_and_a_private_file_stays_private(tmp_path):
    path, link = tmp_path / "private", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    write_text(link, "é")
    assert link.is_symlink() and path.read_bytes() == "é".encode() and path.stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        heard = pool.submit(pipe.read_text)
        write_text(pipe, "rows")
    assert heard.result() == "rows" and pipe.is_fifo()
