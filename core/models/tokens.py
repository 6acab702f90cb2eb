"""Sentences as tokens, with labels that can be read in every script."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

_AT_ONCE = 1024
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Tokenized:
    """One sentence as the model reads it."""

    ids: list[int]
    labels: list[str]
    added: list[bool]  # the special tokens that the tokenizer put around the text
    unknown: int  # how many tokens stand for text that the vocabulary lacks


@dataclass(frozen=True)
class Tokenizer:
    backend: Any
    context: int  # the most tokens that the model can read

    def count(self, texts: Sequence[str]) -> list[int]:
        """Each text's tokens, special ones included."""
        parts = (texts[start : start + _AT_ONCE] for start in range(0, len(texts), _AT_ONCE))
        return [len(ids) for part in parts for ids in self._encode(part)["input_ids"]]

    def tokenize(self, texts: Sequence[str]) -> list[Tokenized]:
        has_offsets = self.backend.is_fast
        batch = self._encode(
            texts, return_special_tokens_mask=True, return_offsets_mapping=has_offsets
        )
        unknown_id = self.backend.unk_token_id
        sentences = []
        for row, text in enumerate(texts):
            ids = batch["input_ids"][row]
            added = [bool(flag) for flag in batch["special_tokens_mask"][row]]
            unknown = [i == unknown_id and not a for i, a in zip(ids, added, strict=True)]
            labels = self.backend.convert_ids_to_tokens(ids)
            if has_offsets:
                spans = {
                    position: span
                    for position, span in enumerate(batch["offset_mapping"][row])
                    if not added[position] and not unknown[position]
                }
                labels = _label_by_offsets(text, labels, spans)
            sentences.append(Tokenized(ids, labels, added, sum(unknown)))
        return sentences

    def _encode(self, texts: Sequence[str], **options: bool) -> Any:
        # Say no to both: a tokenizer file can turn either on.
        return self.backend(list(texts), truncation=False, padding=False, verbose=False, **options)


def _label_by_offsets(text: str, pieces: list[str], spans: dict[int, tuple[int, int]]) -> list[str]:
    """Replace each piece that has a span by the text it covers.

    Byte-level tokens split characters, and decode to U+FFFD. A character that several tokens
    share is numbered in each of them instead: 夜¹ 夜² 夜³.
    """
    # SentencePiece gives a lone word-start mark the span of the letter after it.
    covered = {p: range(*span) if pieces[p] != "▁" else range(0) for p, span in spans.items()}
    shares = Counter(index for indices in covered.values() for index in indices)
    seen: Counter[int] = Counter()
    labels = list(pieces)
    for position, indices in covered.items():
        seen.update(indices)
        characters = (
            text[index] + (str(seen[index]).translate(_SUPERSCRIPTS) if shares[index] > 1 else "")
            for index in indices
        )
        labels[position] = "".join(characters) or " "
    return labels
