"""Whether a column of texts suits an English model."""

from daframe.arrays import evenly_spaced
from daframe.encoders.base import Values
from daframe.encoders.words import split_words

SAMPLE_TEXTS = 2000
SAMPLE_CHARACTERS = 1000
#: An English model is far worse on foreign texts than a multilingual one is on English, so a small share decides.
FOREIGN_SHARE = 0.1

_ENGLISH = "the and of to is it that this for with you not but have are were they my be at on from very would what i"
#: Frequent words that English lacks, of languages that are written mostly in its letters.
_FOREIGN = {
    "Dutch": "het een niet zijn voor maar ook ik heel goed erg",
    "French": "le les des une est et pas pour dans je ce qui avec mais sur du très",
    "German": "der das und ist nicht ein eine ich mit sehr auf zu sich auch aber",
    "Indonesian": "yang ini itu tidak dengan untuk saya sangat dari sudah",
    "Italian": "il che di della sono molto gli questo ho anche",
    "Polish": "nie jest na bardzo ale jak tak",
    "Portuguese": "uma muito os um ao foi",
    "Scandinavian": "och og det att ikke inte jeg jag som til",
    "Spanish": "el que y en una por para es muy pero lo se de",
    "Swahili": "ya wa kwa katika sana ni",
    "Tagalog": "ang ng mga sa ako",
    "Turkish": "bir bu ama ile daha",
}
_ENGLISH_WORDS = frozenset(_ENGLISH.split())
_FOREIGN_WORDS = frozenset(" ".join(_FOREIGN.values()).split())


def is_english(values: Values) -> bool:
    """False if many texts have more signs of another language, such as its letters, than English function words."""
    # Sorted, so that the answer doesn't depend on the order of the rows.
    texts = sorted(text[:SAMPLE_CHARACTERS] for text in values if text)
    sample = evenly_spaced(texts, SAMPLE_TEXTS)
    return sum(map(_is_foreign, sample)) <= FOREIGN_SHARE * len(sample)


def _is_foreign(text: str) -> bool:
    words = split_words(text)
    foreign = sum(word in _FOREIGN_WORDS or (word[0].isalpha() and not word.isascii()) for word in words)
    return foreign > sum(word in _ENGLISH_WORDS for word in words)
