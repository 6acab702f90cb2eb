"""A corpus's sentences as words: its linguists' where it has a parse, and otherwise ICU's."""

from dataclasses import dataclass
from functools import cached_property

from ...corpus import Corpus
from ...corpus.parses import Parse
from ...keys import content_key
from ...methods import Methods
from ...words.segments import Span, word_spans
from ..checks import sentence_name

MIN_WORDS = 2  # fewer have no edge


@dataclass(frozen=True, eq=False)
class Worded:
    """One sentence in one language."""

    sentence: int
    language: str
    text: str
    parse: Parse | None
    key: str  # of its text and its words

    @cached_property
    def spans(self) -> tuple[Span, ...]:
        return self.parse.spans if self.parse else word_spans(self.text)

    @property
    def words(self) -> list[str]:
        return [self.text[start:stop] for start, stop in self.spans]

    @property
    def name(self) -> str:
        return sentence_name(self.sentence, self.language, self.text)


def worded(corpus: Corpus, language: str, row: int, methods: Methods) -> Worded | None:
    """None if the language lacks that row."""
    if (text := corpus.texts[language][row]) is None:
        return None
    parse = corpus.parses[language][row] if language in corpus.parses else None
    key = content_key(text, parse.spans if parse else methods.segmenter)
    return Worded(corpus.sentences[row], language, text, parse, key)
