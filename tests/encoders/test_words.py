import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from daframe.diagnostics.words import shifted_words
from daframe.encoders import words
from daframe.encoders.words import Words, split_words
from daframe.errors import DaframeError


def test_the_rows_are_scikit_learns_tfidf(reviews):
    # Each text twice, so that no pair is too rare to keep.
    texts = [*reviews("kettle")["review"], "very very good"] * 2
    own = Words().fit(texts)
    oracle = TfidfVectorizer(token_pattern=r"\w+", ngram_range=(1, 2), sublinear_tf=True).fit(texts)
    assert sorted(own.terms_) == list(oracle.get_feature_names_out())
    expected = oracle.transform(texts)[:, [oracle.vocabulary_[term] for term in own.terms_]]
    np.testing.assert_allclose(own.transform(texts).toarray(), expected.toarray())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Straße, STRASSE!", ["strasse", "strasse", "!"]),
        ("cafe\u0301 ｃａｆé", ["café", "café"]),
        ("बहुत अच्छा", ["बहुत", "अच्छा"]),
        ("很好用iPhone", ["很", "好", "用", "iphone"]),
        ("ดีมาก", ["ดี", "ม", "า", "ก"]),
        ("ok🙂", ["ok", "🙂"]),
        (None, []),
    ],
)
def test_words_of_any_script(text, expected):
    assert split_words(text) == expected


def test_the_commonest_terms_are_kept_whatever_the_order(monkeypatch, reviews):
    assert Words(max_terms=3).fit(["b a c", "b a", "b d"]).terms_ == ["b", "a", "b a"]
    monkeypatch.setattr(words, "COUNTED_CHARACTERS", 1000)
    texts = reviews("kettle")["review"].tolist()
    assert Words().fit(texts).terms_ == Words().fit(texts[::-1]).terms_
    with pytest.raises(DaframeError, match="max_terms"):
        Words(max_terms=0).fit(texts)


def test_a_column_without_words_gives_zeros():
    assert Words().fit([None, "..."]).transform(["new", None]).toarray().tolist() == [[0], [0]]


def test_only_the_words_that_shifted_are_listed(reviews):
    books, kettles, more_books = (reviews(*case)["review"].tolist() for case in [["book"], ["kettle"], ["book", 90, 1]])
    found = shifted_words(books, [*kettles, *[None] * 60])
    assert found.to_numpy().tolist() == [["book", 1, 0, "source"], ["kettle", 0, 0.5, "target"]]
    assert shifted_words(books, more_books).empty and shifted_words(books, [None]).empty
