"""Text to lower-case words and their labels, with nothing left in the words that gives a label away."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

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
# NLTK leaves such a word whole, unless it is one of these few. Not asking it saves most of a build's time.
PLAIN_WORD = re.compile(r"[a-z0-9]+(?:[-./][a-z0-9]+)*")
RUN_TOGETHER = re.compile("cannot|gimme|gonna|gotta|lemme|wanna")
CLASS_BYTES, OTHER_BYTES = bytes(range(4)), bytes(range(4, 256))
LEADING_MARK = "\x04"
BEFORE_LEADING_MARK = re.compile(r"[\x00-\x03](?= \n*\x04)")


@dataclass(frozen=True)
class Stripped:
    words: list[str]
    classes: bytes


def strip(text: str) -> Stripped:
    return strip_paragraphs([text])[0]


def strip_paragraphs(paragraphs: Iterable[str]) -> list[Stripped]:
    """A mark labels whichever word precedes it, even if that word ends the paragraph before."""
    texts = ["".join(map(_CHUNKS.__getitem__, paragraph.split())) for paragraph in paragraphs]
    if any(LEADING_MARK in text for text in texts):
        marked = BEFORE_LEADING_MARK.sub(lambda label: chr(ord(label[0]) | PUNCT), "\n".join(texts))
        texts = marked.replace(LEADING_MARK, "").split("\n")
    return [
        Stripped(data.translate(None, CLASS_BYTES).decode().split(" ")[:-1], data.translate(None, OTHER_BYTES))
        for data in map(str.encode, texts)
    ]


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


class _Chunks(dict[str, str]):
    """Each distinct run of text is stripped once, to one string, so that a paragraph is a join of look-ups.

    In that string a word is followed by its class as a control character, which no word holds, and then a space.
    """

    def __missing__(self, chunk: str) -> str:
        if len(self) > 300_000:
            self.clear()
        self[chunk] = stripped = _strip_chunk(chunk)
        return stripped


_CHUNKS = _Chunks()


def _strip_chunk(chunk: str) -> str:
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
    return LEADING_MARK * leading_mark + "".join(
        f"{word}{label:c} " for word, label in zip(words, classes, strict=True)
    )


def _tokens(piece: str) -> list[str]:
    """NLTK's tokens, in their original case."""
    lower = piece.lower()
    if PLAIN_WORD.fullmatch(lower) and not RUN_TOGETHER.search(lower):
        return [piece]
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
