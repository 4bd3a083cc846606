"""Raw texts and photos: the default method against logistic regression on the same encoder, and the speed of encoding.

    python benchmarks/encoders.py accuracy reviews [--encoder words]
    python benchmarks/encoders.py shares pacs
    python benchmarks/encoders.py columns reviews
    python benchmarks/encoders.py speed reviews --rows 100      (needs sentence-transformers)

The data is `reviews`, `pacs`, or a folder with a CSV a domain, each with a text and then a label. It is read from
DAFRAME_DATA if that is set.
"""

import argparse
import os
import tempfile
import time
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from daframe import AdaptiveClassifier, registry
from daframe.encoders import choose
from daframe.encoders.pretrained import Pretrained

BENCHMARKS = {"reviews": "amazon_reviews_text", "pacs": "pacs"}
#: Which domains keep only a third of the rows of every second class, and which half of the classes that is in each.
SHARES = {
    "unequal in both": (0, 0),
    "only in the target": (None, 0),
    "only in the source": (0, None),
    "opposite": (0, 1),
}


def read_domains(data: str, rows: int | None) -> list[pd.DataFrame]:
    """For each domain, a table of `value` and `label`."""
    if data in BENCHMARKS:
        dataset = registry.make("dataset", BENCHMARKS[data])
        tables = [X.assign(label=y) for X, y in map(dataset.read, dataset.domains)]
    else:
        tables = [pd.read_csv(path) for path in sorted(Path(data).glob("*.csv"))]
    return [
        table.set_axis(["value", "label"], axis=1).sample(frac=1, random_state=0, ignore_index=True)[:rows]
        for table in tables
    ]


def logistic(X, y, X_target, y_target) -> float:
    """With its strength chosen by cross-validation on the source."""
    search = GridSearchCV(LogisticRegression(max_iter=500), {"C": [1, 10, 100]}, cv=3)
    return search.fit(X, y).score(X_target, y_target)


def adaptive(source: pd.DataFrame, target: pd.DataFrame, encoder: str | None) -> float:
    X, X_target = source.drop(columns="label"), target.drop(columns="label").reset_index(drop=True)
    return (
        AdaptiveClassifier(encoder=encoder).fit(X, source["label"], X_target=X_target).score(X_target, target["label"])
    )


def compare(source: pd.DataFrame, target: pd.DataFrame, kind: str, encoder: str | None) -> dict[str, float]:
    values = [source["value"].tolist(), target["value"].tolist()]
    fitted = {"the same encoder, logistic": choose(encoder, kind).fit(values[0] + values[1], kind)}
    if encoder == "words":
        fitted["scikit-learn's TF-IDF, logistic"] = TfidfVectorizer(ngram_range=(1, 2)).fit(values[0] + values[1])
    return {"adaptive": adaptive(source, target, encoder)} | {
        name: logistic(each.transform(values[0]), source["label"], each.transform(values[1]), target["label"])
        for name, each in fitted.items()
    }


def thinned(table: pd.DataFrame, half: int | None) -> pd.DataFrame:
    if half is None:
        return table
    rare = table["label"].isin(np.unique(table["label"])[half::2])
    return table[~rare | (table.groupby("label").cumcount() % 3 == 0)].reset_index(drop=True)


def with_weak_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Three numbers and a category, of which one number says a little about the class."""
    rng, classes = np.random.default_rng(len(table["value"].iloc[0])), pd.factorize(table["label"], sort=True)[0]
    noise = rng.normal(size=(3, len(table)))
    shop = rng.choice(list("abcde"), len(table))
    return table.assign(hint=noise[0] + 0.3 * (classes % 2), price=np.exp(noise[1]), age=noise[2], shop=shop)


def library_call(kind: str, model: str):
    """The call that the model's own library documents, with its default settings."""
    if kind == "text":
        from sentence_transformers import SentenceTransformer

        network = SentenceTransformer(model)
        return lambda texts: network.encode([f"query: {text}" for text in texts])
    from sklearn.preprocessing import normalize
    from transformers import pipeline

    extractor = pipeline("image-feature-extraction", model, pool=True)
    return lambda paths: normalize(np.vstack(extractor(paths)))


def speed(domains: list[pd.DataFrame], kind: str) -> pd.DataFrame:
    """The ways take turns, domain by domain, with their models loaded and an empty cache."""
    columns = [table["value"].tolist() for table in domains]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["DAFRAME_CACHE"] = cache
        encoders = {
            precision: Pretrained(precision=precision).fit(columns[0], kind) for precision in ("auto", "float32")
        }
        ways = {"the library's default call": library_call(kind, encoders["auto"].model_)}
        ways["the library's default call"](columns[0][:1])
        ways |= {f"daframe, precision={precision}": encoder.transform for precision, encoder in encoders.items()}
        seconds, embedded = {name: np.zeros(2) for name in ways}, {name: [] for name in ways}
        for values in columns:
            for name, encode in ways.items():
                started = np.array([time.perf_counter(), time.process_time()])
                embedded[name].append(encode(values))
                seconds[name] += np.array([time.perf_counter(), time.process_time()]) - started
    table = pd.DataFrame(seconds, ["seconds", "CPU seconds"]).T
    table["times as fast"] = table["seconds"].iloc[0] / table["seconds"]
    table["by CPU time"] = table["CPU seconds"].iloc[0] / table["CPU seconds"]
    for name, rows in embedded.items():
        pairs = permutations(zip(rows, (domain["label"] for domain in domains), strict=True), 2)
        table.loc[name, "logistic accuracy"] = 100 * np.mean([logistic(*source, *target) for source, target in pairs])
    return table.round(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["accuracy", "shares", "columns", "speed"])
    parser.add_argument("data")
    parser.add_argument("--encoder", help="by default the one that a run would choose")
    parser.add_argument("--rows", type=int, help="use only this many rows of each domain")
    arguments = parser.parse_args()
    domains, kind = read_domains(arguments.data, arguments.rows), "image" if arguments.data == "pacs" else "text"
    if arguments.part == "speed":
        print(speed(domains, kind).to_string())
        return
    rows = []
    for source, target in permutations(domains, 2):
        if arguments.part == "columns":
            cases = {"alone": (source, target), "with weak columns": map(with_weak_columns, (source, target))}
            rows += [{"case": case, "adaptive": adaptive(*pair, arguments.encoder)} for case, pair in cases.items()]
            continue
        for case, halves in (SHARES if arguments.part == "shares" else {"as they are": (None, None)}).items():
            pair = thinned(source, halves[0]), thinned(target, halves[1])
            rows.append({"case": case} | compare(*pair, kind, arguments.encoder))
    print((100 * pd.DataFrame(rows).groupby("case", sort=False).mean()).round(1).to_string())


if __name__ == "__main__":
    main()
