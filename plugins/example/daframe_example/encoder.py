"""An encoder for texts with typing errors, such as names and addresses."""

from sklearn.feature_extraction.text import HashingVectorizer

from daframe import register
from daframe.arrays import Matrix
from daframe.encoders import Encoder, Values


@register("encoder", "letter_groups")
class LetterGroups(Encoder):
    """Hashed counts of runs of letters, of which a misspelt word still has most."""

    takes = ("text",)

    def __init__(self, length: int = 3, width: int = 4096) -> None:
        self.length = length
        self.width = width

    def transform(self, values: Values) -> Matrix:
        lengths = (self.length, self.length)
        counter = HashingVectorizer(analyzer="char_wb", ngram_range=lengths, n_features=self.width)
        return counter.transform([text or "" for text in values])

    def describe(self) -> str:
        return f"runs of {self.length} letters, hashed to {self.width:,} columns"
