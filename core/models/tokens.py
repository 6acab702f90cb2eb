"""Sentences as tokens, with labels that can be read in every script."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import chain
from typing import Any

from ..errors import CorpusError, ModelError

# Some chat templates, such as Apertus's, write today's date, which would change results daily.
CHAT_DATE = date(2026, 1, 1)
_TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_AT_ONCE = 1024
# Far beyond the limit on tokens. A whole book in one cell would take a minute to tokenize.
MAX_CHARACTERS = 100_000
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Tokenized:
    """One sentence as the model reads it."""

    ids: list[int]
    labels: Sequence[str]
    added: list[bool]  # the special tokens that the tokenizer put around the text
    unknown: int  # how many tokens stand for text that the vocabulary lacks
    spans: Sequence[tuple[int, int]] = ()  # in the text, where the tokenizer gives them


@dataclass(frozen=True)
class Passage:
    """A sentence in its prompt. `own` lists the positions of the sentence's tokens."""

    tokens: Tokenized
    own: list[int]
    source: list[int] | None = (
        None  # an encoder-decoder's encoder input; `tokens` are its decoder's
    )

    def __len__(self) -> int:
        return len(self.tokens.ids) + len(self.source or ())


@dataclass(frozen=True)
class Tokenizer:
    backend: Any
    context: int  # the most tokens that the model can read
    decoder_start: int | None = None  # of an encoder-decoder

    def count(self, texts: Sequence[str]) -> list[int]:
        """Each text's tokens, special ones included."""
        parts = (texts[start : start + _AT_ONCE] for start in range(0, len(texts), _AT_ONCE))
        return [len(ids) for part in parts for ids in self._encode(part)["input_ids"]]

    def ids(self, text: str, *, special: bool = True) -> list[int]:
        return self._encode([text], add_special_tokens=special)["input_ids"][0]

    def tokenize(self, text: str, *, special: bool = True) -> Tokenized:
        [tokens] = self.tokenize_all([text], special=special)
        return replace(tokens, labels=list(tokens.labels))

    def tokenize_all(self, texts: Sequence[str], *, special: bool = True) -> list[Tokenized]:
        """Their labels are made when first read, which a caller can do while a GPU works."""
        has_offsets, unknown_id = self.backend.is_fast, self.backend.unk_token_id
        batch = self._encode(
            texts,
            add_special_tokens=special,
            return_special_tokens_mask=True,
            return_offsets_mapping=has_offsets,
        )
        found = []
        for row, (text, ids) in enumerate(zip(texts, batch["input_ids"], strict=True)):
            added = list(map(bool, batch["special_tokens_mask"][row]))
            unknown = [i == unknown_id and not a for i, a in zip(ids, added, strict=True)]
            quick = has_offsets and not any(unknown)  # it spells out what the model cannot read
            pieces = batch.tokens(row) if quick else self.backend.convert_ids_to_tokens(ids)
            spans = batch["offset_mapping"][row] if has_offsets else []
            labels = _Labels(text, pieces, spans, added, unknown)
            found.append(Tokenized(ids, labels, added, sum(unknown), spans))
        return found

    def passage(self, before: str, text: str, after: str = "", *, special: bool = True) -> Passage:
        """`text` within a prompt or, for an encoder-decoder, as the answer to `before`."""
        if self.decoder_start is not None:
            answer = self.tokenize(text, special=False)
            tokens = Tokenized(
                [self.decoder_start, *answer.ids],
                ["<start>", *answer.labels],
                [True, *answer.added],
                answer.unknown,
            )
            return Passage(tokens, list(range(1, len(tokens.ids))), self.ids(before))
        if not self.backend.is_fast:
            raise ModelError(
                "This tokenizer cannot say which of a prompt's tokens are its sentence."
            )
        tokens = self.tokenize(before + text + after, special=special)
        start, stop = len(before), len(before) + len(text)
        own = [
            position
            for position, (first, last) in enumerate(tokens.spans)
            if not tokens.added[position] and last > start and first < stop
        ]
        return Passage(tokens, own)

    def chat(self, message: str, system: str) -> str:
        """The prompt for an answer to `message`. It has its own special tokens."""
        messages = [{"role": "system", "content": system}] if system else []
        try:
            template = _TODAY.sub(
                lambda call: repr(CHAT_DATE.strftime(call[2])), self.backend.get_chat_template()
            )
            return self.backend.apply_chat_template(
                [*messages, {"role": "user", "content": message}],
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=False,
                chat_template=template,
            )
        except Exception as error:  # a template can raise anything
            raise ModelError(f"The model's chat template refuses the prompt: {error}") from error

    def text(self, ids: Sequence[int]) -> str:
        return self.backend.decode(
            ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )

    def _encode(self, texts: Sequence[str], **options: bool) -> Any:
        if len(longest := max(texts, key=len)) > MAX_CHARACTERS:
            raise CorpusError(
                f"There are {len(longest):,} characters in the text {longest[:40] + '…'!r}, and "
                f"the limit is {MAX_CHARACTERS:,}. Split it into sentences, or remove it."
            )
        # Say no to both: a tokenizer file can turn either on.
        return self.backend(list(texts), truncation=False, padding=False, verbose=False, **options)


@dataclass(frozen=True)
class _Labels(Sequence[str]):
    text: str
    pieces: list[str]
    spans: Sequence[tuple[int, int]]
    added: list[bool]
    unknown: list[bool]

    def __len__(self) -> int:
        return len(self.pieces)

    def __getitem__(self, position: Any) -> Any:
        return self._made[position]

    @cached_property
    def _made(self) -> list[str]:
        known = {p: s for p, s in enumerate(self.spans) if not self.added[p] | self.unknown[p]}
        return _label_by_offsets(self.text, self.pieces, known)


def _label_by_offsets(text: str, pieces: list[str], spans: dict[int, tuple[int, int]]) -> list[str]:
    """Replace each piece that has a span by the text it covers.

    Byte-level tokens split characters, and decode to U+FFFD. A character that several tokens
    share is numbered in each of them instead: 夜¹ 夜² 夜³.
    """
    # SentencePiece gives a lone word-start mark the span of the letter after it.
    covered = {p: range(*span) if pieces[p] != "▁" else range(0) for p, span in spans.items()}
    shares = Counter(chain.from_iterable(covered.values()))
    shared = {index for index, count in shares.items() if count > 1}
    seen: Counter[int] = Counter()
    labels = list(pieces)
    for position, indices in covered.items():
        if shared.isdisjoint(indices):
            labels[position] = text[indices.start : indices.stop] or " "
        else:
            seen.update(indices)
            labels[position] = "".join(
                text[index] + str(seen[index]).translate(_SUPERSCRIPTS) * (index in shared)
                for index in indices
            )
    return labels
