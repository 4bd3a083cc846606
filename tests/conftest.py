import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public datasets that DAFRAME_DATA names."""
    folder = Path(os.environ.get("DAFRAME_DATA", "missing")).resolve()
    if not folder.is_dir():
        pytest.skip("DAFRAME_DATA is not set")
    return folder
