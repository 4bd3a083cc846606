import csv
import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from daframe.reporting.tables import best_cells, mean_deviation, render

TABLE = pd.DataFrame({"a_b & <c>": ["=1+1", "x|y \\input{z} $5 50% [k](u)\n\x1b[31m"], "n": [0.5, np.nan]})


def test_mean_and_sample_deviation():
    assert mean_deviation([0.9, 0.92, np.nan, 0.94]) == "92.0 ± 2.0"
    assert mean_deviation([3.14159], percent=False) == "3.142"
    assert mean_deviation([]) == "–"


def test_text_stays_text_in_every_format():
    assert "a_b &amp; &lt;c&gt;" in render(TABLE, "html")
    assert r"x\|y \\input{z} \$5 50% \[k\](u)" in render(TABLE, "md")
    assert r"a\_b \& \textless{}c\textgreater{}" in render(TABLE, "tex")
    assert r"\textbackslash{}input\{z\} \$5 50\%" in render(TABLE, "tex")
    assert list(csv.reader(io.StringIO(render(TABLE, "csv"))))[1] == ["'=1+1", "0.5"]
    assert "\x1b" not in render(TABLE) and len(render(TABLE).splitlines()) == 3


def test_the_best_values_are_bold_as_printed_and_no_oracle_is():
    table = pd.DataFrame(
        {
            "setting": ["a", "b", "c (oracle)"],
            "tied": ["9.5 ± 3.0", "9.5 ± 0.1", "99.0"],
            "apart": ["-1.0", "10.0", "11.0"],
            "alone": ["–", "1.0", "2.0"],
            "tuned (oracle)": [1.0, 2.0, 3.0],
        }
    )
    bold = best_cells(table)
    assert np.argwhere(bold).tolist() == [[0, 1], [1, 1], [1, 2]]
    assert np.argwhere(best_cells(table, ["apart"], lowest=True)).tolist() == [[0, 2]]
    assert r"a & \textbf{9.5 $\pm$ 3.0} & $-$1.0 &" in render(table, "tex", bold)
    assert "**10.0**" in render(table, "md", bold) and "<strong>10.0</strong>" in render(table, "html", bold)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex and booktabs")
def test_latex_compiles_with_awkward_names_and_prints_them(tmp_path):
    latin = "".join(map(chr, [*range(33, 0x250), *range(0x391, 0x3CA)]))
    names = ["[x] a_b 5% c&d #1 \\end{tabular} ~ ^ $ {", "*é λ=1 → Ω", "(ą) 中文 данные 🙂 e\u0301", "a--b", latin]
    table = pd.DataFrame({"[a_b]": names, "% ↔ #": ["1.0 ± 0.1", "-2.0", "3.0", "–", "0.5"]})
    (tmp_path / "table.tex").write_text(render(table, "tex", best_cells(table)), encoding="utf-8")
    # The log then lists every character that was set.
    shown = r"\showboxbreadth=100000 \showboxdepth=100 \tracingoutput=1"
    document = (
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{shown}\input{{table}}\end{{document}}"
    )
    (tmp_path / "paper.tex").write_text(document)
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"], cwd=tmp_path, capture_output=True
    )
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert done.returncode == 0 and "Missing character" not in log, done.stdout[-2000:]
    printed = "".join(line.split()[-1] for line in log.splitlines() if "/cmr/m/n/10 " in line and line[0] == ".")
    assert "5%c&d#1endtabular" in printed and "[U+4E2D]" in printed and "a--b" in printed
