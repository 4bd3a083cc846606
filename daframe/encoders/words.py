"""TF-IDF of words and word pairs."""

import unicodedata
from collections import Counter
from itertools import pairwise
from typing import Self

import numpy as np
import regex
from scipy import sparse
from sklearn.preprocessing import normalize

from daframe.arrays import Array, Matrix
from daframe.encoders.base import Encoder, Values
from daframe.registry import register
from daframe.settings import require_count

#: These scripts put no spaces between words, so each letter counts as one, and pairs stand in for longer words.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(rf"(?V1){_UNSPACED}\p{{M}}*|[\w--{_UNSPACED}]{{1,40}}|[!?\p{{Extended_Pictographic}}]")
#: Counting holds every distinct pair in memory, so a larger column's vocabulary comes from evenly spaced texts.
COUNTED_CHARACTERS = 30_000_000


def split_words(text: str | None) -> list[str]:
    """The words in lower case, in any script. Emoji, ! and ? count as words."""
    return _WORD.findall(unicodedata.normalize("NFKC", text or "").casefold())


@register("encoder", "words")
class Words(Encoder):
    """TF-IDF of words and word pairs, with logarithmic counts, as sparse rows of length 1.

    Parameters
    ----------
    word_pairs
        Also count each two neighbouring words, if they occur in more than one text.
    max_terms
        How many words and pairs to keep: those that occur in the most texts.
    """

    takes = ("text",)
    terms_: list[str]
    idf_: Array

    def __init__(self, word_pairs: bool = True, max_terms: int = 50_000) -> None:
        self.word_pairs = word_pairs
        self.max_terms = max_terms

    def fit(self, values: Values, kind: str = "text") -> Self:
        require_count("encoder.max_terms", self.max_terms)
        texts = sorted(filter(None, values))
        texts = texts[:: 1 + sum(map(len, texts)) // COUNTED_CHARACTERS]
        n_texts_with = Counter(term for text in texts for term in set(self._terms(text)))
        useful = [term for term, count in n_texts_with.items() if count > 1 or " " not in term]
        self.terms_ = sorted(useful, key=lambda term: (-n_texts_with[term], term))[: self.max_terms]
        counts = np.array([n_texts_with[term] for term in self.terms_])
        self.idf_ = 1 + np.log((1 + len(texts)) / (1 + counts))
        return self

    def transform(self, values: Values) -> Matrix:
        from sklearn.feature_extraction.text import CountVectorizer

        if not self.terms_ or not len(values):
            return sparse.csr_matrix((len(values), max(1, len(self.terms_))))
        counter = CountVectorizer(analyzer=self._terms, vocabulary=self.terms_, dtype=np.float64)
        rows = sparse.csr_matrix(counter.transform(text or "" for text in values))
        rows.data = (1 + np.log(rows.data)) * self.idf_[rows.indices]
        return normalize(rows, copy=False)

    def describe(self) -> str:
        return f"TF-IDF of {len(self.terms_):,} words{' and word pairs' if self.word_pairs else ''}"

    def _terms(self, text: str) -> list[str]:
        words = split_words(text)
        return [*words, *map(" ".join, pairwise(words))] if self.word_pairs else words
