"""How a plugin package runs daframe's contract tests. Install the package, then run pytest on this file."""

import pytest

from daframe.testing import check_plugin

PLUGINS = {
    "aligner": "quantiles",
    "dataset": "rotated_digits",
    "encoder": "letter_groups",
    "learner": "forest",
    "matcher": "mutual",
    "similarity": "local_scaling",
    "solver": "linprog",
    "validator": "stability",
}


@pytest.mark.parametrize(("kind", "name"), PLUGINS.items())
def test_contract(kind, name):
    check_plugin(kind, name)
