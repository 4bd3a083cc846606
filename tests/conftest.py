import os
import runpy
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

OFFLINE = Path(__file__).parent / "offline"
NETWORK_LOG = "DAFRAME_TEST_NETWORK_LOG"


def pytest_configure(config):
    config.addinivalue_line("markers", "pretrained: downloads real models; run by `make test-pretrained`")
    config.addinivalue_line("markers", "real_data: uses the fixture of that name; run by `make test-data`")
    scratch, patch = TemporaryDirectory(), pytest.MonkeyPatch()
    config.add_cleanup(scratch.cleanup)
    config.add_cleanup(patch.undo)
    # Neither the user's cache nor the extra `encoders` may decide what a test finds.
    patch.setenv("DAFRAME_CACHE", str(Path(scratch.name, "cache")))
    patch.setenv("DAFRAME_PRETRAINED", "0")
    patch.setenv(NETWORK_LOG, str(Path(scratch.name, "hosts.txt")))
    patch.setenv("PYTHONPATH", str(OFFLINE), prepend=os.pathsep)
    if config.getoption("numprocesses", None):  # The workers, which start later, fill the cores between them.
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
    runpy.run_path(str(OFFLINE / "sitecustomize.py"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "real_data" in item.fixturenames:
            item.add_marker("real_data")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Around the test's fixtures too, of whatever scope."""
    with pytest.MonkeyPatch.context() as patch:
        if item.get_closest_marker("pretrained"):
            patch.delenv(NETWORK_LOG)
        else:
            # A proxy on this machine would carry a request past the guard.
            patch.setenv("no_proxy", "*")
        return (yield)


@pytest.fixture(autouse=True)
def no_other_host():
    """Fail a test that tried to reach another host, even if the refusal was caught."""
    log = os.environ.get(NETWORK_LOG)
    yield
    if log and Path(log).exists():
        hosts = sorted(set(Path(log).read_text().split()))
        Path(log).unlink()
        pytest.fail(f"The test tried to reach {', '.join(hosts)}.")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public datasets that DAFRAME_DATA names."""
    folder = Path(os.environ.get("DAFRAME_DATA", "missing")).resolve()
    if not folder.is_dir():
        pytest.skip("DAFRAME_DATA is not set")
    return folder


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    """An empty working directory and an empty cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DAFRAME_CACHE", str(tmp_path / "cache"))
