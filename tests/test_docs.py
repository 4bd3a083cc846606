"""The manual's `python` and `bash` blocks run, page by page, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks_of(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def write_samples(folder):
    rng = np.random.default_rng(0)
    for name, shift in ("source", 0), ("target", 0.5), ("new", 0.5):
        y = np.arange(80) % 2
        x1, x2 = rng.normal(2 * y + shift, size=(2, 80)).round(3)
        ids, colour = [f"{name}-{row}" for row in range(80)], rng.choice(["red", "green", "blue"], 80)
        table = {"id": ids, "x1": x1, "x2": x2, "colour": colour, "label": np.array(["no", "yes"])[y]}
        pd.DataFrame(table).to_csv(folder / f"{name}.csv", index=False)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    write_samples(tmp_path)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    # A page's Python blocks share their names, as in a notebook, so one program runs the whole page.
    steps = [
        code if language == "python" else f"__import__('subprocess').run(['bash', '-ec', {code!r}], check=True)"
        for language, code in blocks_of(page)
    ]
    (tmp_path / "page.py").write_text("\n".join(steps), encoding="utf-8")
    done = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_the_links_lead_to_headings(page):
    def anchors(file):
        headings = re.findall(
            r"^#+ (.*)", (page.parent / (file or page.name)).read_text(encoding="utf-8"), re.MULTILINE
        )
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#([^)\s]+)", page.read_text(encoding="utf-8"))
    assert [(file, anchor) for file, anchor in links if anchor not in anchors(file)] == []
