"""The words that tell one domain's texts from the other's."""

from collections import Counter

import numpy as np
import pandas as pd
from scipy.stats import norm

from daframe.arrays import sample_indices
from daframe.encoders import Values
from daframe.encoders.words import split_words

MAX_TEXTS = 5000
WORDS_PER_DOMAIN = 8
#: The chance that any word is listed when both domains are the same.
FALSE_ALARM = 0.01


def shifted_words(source: Values, target: Values, seed: int = 0) -> pd.DataFrame:
    """The words most typical of each domain, with the share of each domain's texts that have them.

    A word is judged by its share of all the words counted, so that longer texts don't make every word typical.
    """
    samples = [[texts[index] for index in sample_indices(len(texts), MAX_TEXTS, seed)] for texts in (source, target)]
    counted = [Counter(word for text in texts for word in set(split_words(text))) for texts in samples]
    words = sorted(counted[0].keys() | counted[1].keys()) if all(counted) else []
    counts = np.array([[own[word] for word in words] for own in counted], dtype=float)
    shares = counts / [[len(texts)] for texts in samples]
    table = pd.DataFrame({"word": words, "source": shares[0], "target": shares[1]})
    if not words:
        return table.assign(typical_of="")
    both, target_part = counts.sum(axis=0), counts[1].sum() / counts.sum()
    # The binomial z-score of the target's count, with a correction for continuity that keeps rare words out.
    excess = counts[1] - target_part * both
    z = np.sign(excess) * np.maximum(0, np.abs(excess) - 0.5) / np.sqrt(both * target_part * (1 - target_part))
    # In far longer texts the commonest words are in every text, and so a smaller part of those counted.
    z[np.sign(z) != np.sign(shares[1] - shares[0])] = 0
    least = norm.isf(FALSE_ALARM / (2 * len(words)))
    found = []
    for domain, scores in ("source", -z), ("target", z):
        top = np.argsort(-scores, kind="stable")[:WORDS_PER_DOMAIN]
        found.append(table.iloc[top[scores[top] > least]].assign(typical_of=domain))
    return pd.concat(found, ignore_index=True)
