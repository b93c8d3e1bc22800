"""Text to lower-case words and their labels, with nothing left in the words that gives a label away."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

MARKS = ",.;:?!"
CASE, PUNCT = 1, 2
"""A word's class is the sum of the labels that it has: 0 to 3."""

SPELLINGS = {
    '"': "“”„‟«»″＂",
    "'": "‘’‚‛`´ʼ＇",
    "...": "…⋯",
    "..": "‥",
    ".": "．。｡․﹒",
    ",": "，、､﹐",
    ";": "；﹔",
    ":": "：﹕",
    "?": "？﹖⁇⁈‽",
    "!": "！﹗‼⁉",
    "-": "‐‑",
    " ": "\u200b",
}
PLAIN = str.maketrans({variant: plain for plain, variants in SPELLINGS.items() for variant in variants})
# A mark is inside a word in u.s, 3,000, 10:30, u.s.-led and .45. Any other run of marks is punctuation.
PIECES = re.compile(
    r"""(?P<word> (?: (?<![^(\["]) \.(?=\w) )?
                  (?: [^\s,.;:?!"—―¿¡] | (?<=\w) \. (?=-?\w) | (?<=\w) [,:] (?=\d) )+ )
      | (?P<marks> [,.;:?!]+ )
      | (?P<alone> ["—―] )""",
    re.VERBOSE,
)
OPENING_QUOTE = re.compile(r"^([(\[{]*')(?!(?:s|m|d|ll|re|ve|em|n|tis|twas|\d0s)\b)(?=\w)")


@dataclass(frozen=True)
class Stripped:
    words: list[str]
    classes: bytes


def strip(text: str) -> Stripped:
    return strip_paragraphs([text])[0]


def strip_paragraphs(paragraphs: Iterable[str]) -> list[Stripped]:
    """A mark labels whichever word precedes it, even if that word ends the paragraph before."""
    words: list[str] = []
    classes = bytearray()
    ends = [0]
    for paragraph in paragraphs:
        for leading_mark, chunk_words, chunk_classes in map(_strip_chunk, paragraph.split()):
            if leading_mark and classes:
                classes[-1] |= PUNCT
            words += chunk_words
            classes += chunk_classes
        ends.append(len(words))
    return [Stripped(words[start:end], bytes(classes[start:end])) for start, end in pairwise(ends)]


def strip_stream(paragraphs: Iterable[str]) -> Iterator[Stripped]:
    """The same as `strip` on all the paragraphs joined, a piece at a time."""
    held = Stripped([], b"")
    for paragraph in paragraphs:
        # A stand-in for the last word so far catches a mark that opens this paragraph.
        stand_in, text = strip_paragraphs(["x", paragraph])
        if held.words:
            held = Stripped(held.words, held.classes[:-1] + bytes([held.classes[-1] | stand_in.classes[0]]))
        if text.words:
            yield held
            held = text
    yield held


def restore(word: str, word_class: int) -> str:
    """A word as its class would have it. The task does not say which letter is a capital, or which mark follows."""
    return (word[:1].upper() + word[1:] if word_class & CASE else word) + ("." if word_class & PUNCT else "")


@cache
def _tokeniser() -> Callable[[str], list[str]]:
    from nltk.tokenize import NLTKWordTokenizer  # slow to import, and needs no downloaded data

    return NLTKWordTokenizer().tokenize


@lru_cache(maxsize=200_000)
def _strip_chunk(chunk: str) -> tuple[bool, tuple[str, ...], bytes]:
    """One run of text between spaces. NLTK sees it without capitals or marks, so its splits depend on neither."""
    words: list[str] = []
    classes = bytearray()
    leading_mark = False
    for piece in PIECES.finditer(_normalise(chunk)):
        if piece.lastgroup != "marks":
            tokens = _tokens(piece.group()) if piece.lastgroup == "word" else [piece.group()]
        else:
            tokens = ["."]
        for token in tokens:
            word = token.rstrip(MARKS)
            if word:
                lower = unicodedata.normalize("NFC", word.lower())
                words.append(lower)
                classes.append(CASE if word != word.lower() else 0)
            if word != token and classes:
                classes[-1] |= PUNCT
            elif word != token:
                leading_mark = True
    return leading_mark, tuple(words), bytes(classes)


def _tokens(piece: str) -> list[str]:
    """NLTK's tokens, in their original case."""
    lower = piece.lower()
    tokens = _tokeniser()(OPENING_QUOTE.sub(r"\1 ", lower))
    if "".join(tokens) != lower:  # NLTK rewrote something
        return [piece]
    cased, start = [], 0
    for token in tokens:
        cased.append(piece[start : start + len(token)])
        start += len(token)
    return cased


def _normalise(chunk: str) -> str:
    if not (chunk.isascii() and chunk.isprintable()):
        visible = "".join(c for c in chunk.translate(PLAIN) if unicodedata.category(c) not in ("Cc", "Cf", "Cs"))
        chunk = "".join(map(_lowerable, unicodedata.normalize("NFC", visible)))
    return chunk.translate(PLAIN).replace("''", '"')


def _lowerable(character: str) -> str:
    """Replaces a capital whose lower case would betray it: İ gains a dot, and ℝ or 🅰 has no lower case at all."""
    if not character.isupper() or (len(lower := character.lower()) == 1 and not lower.isupper()):
        return character
    base = unicodedata.normalize("NFKD", character)[0]
    return base if base.lower() != base else unicodedata.name(character, "X")[-1]
