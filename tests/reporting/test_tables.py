import csv
import io

import numpy as np
import pandas as pd

from daframe.reporting.tables import mean_deviation, render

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
