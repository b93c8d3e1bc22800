"""A document's prose, stripped and packed small; and the rules on what may serve as gold."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from dataclasses import dataclass

from datasets.building.overlap import Hashes, sketch
from datasets.readers.base import SENTENCE_END, Document
from datasets.stripping import CASE, PUNCT, strip_paragraphs

LIST_MARK = re.compile(r"\s*(?:[-*•·_]+|\d{1,2}[.)])\s")
TABLE_GAP = re.compile(r"\.{5}|\|")


@dataclass
class Passage:
    """A document or one of its paragraphs."""

    paragraphs: list[str]
    """Each is its words, joined by spaces."""
    classes: bytes

    @property
    def text(self) -> str:
        return " ".join(self.paragraphs)

    @property
    def words(self) -> list[str]:
        return self.text.split(" ")

    def split(self) -> list[Passage]:
        found, start = [], 0
        for paragraph in self.paragraphs:
            end = start + paragraph.count(" ") + 1
            found.append(Passage([paragraph], self.classes[start:end]))
            start = end
        return found

    def pack(self) -> bytes:
        return self.classes + "\n".join(self.paragraphs).encode()

    @classmethod
    def unpack(cls, data: bytes, words: int) -> Passage:
        return cls(data[words:].decode().split("\n"), data[:words])


@dataclass
class Prepared:
    passage: Passage
    digest: int
    sketch: Hashes


def prepare(documents: list[Document]) -> tuple[list[Prepared], Counter[str]]:
    skipped: Counter[str] = Counter()
    prepared = []
    for document in documents:
        if passage := _passage(document.prose(), skipped):
            digest = hashlib.blake2b(passage.text.encode(), digest_size=8).digest()
            prepared.append(Prepared(passage, int.from_bytes(digest), sketch(passage.text)))
    return prepared, skipped


def _passage(paragraphs: list[str], skipped: Counter[str]) -> Passage | None:
    text = " ".join(paragraphs)
    prose = [paragraph for paragraph in paragraphs if _is_prose(paragraph)]
    if not text.strip():
        skipped["empty documents"] += 1
    elif text == text.lower() or text == text.upper():
        skipped["documents with no capitals, or nothing but capitals"] += 1
    elif not re.search("[,.;:?!…]", text):
        skipped["documents with no punctuation"] += 1
    else:
        stripped = [part for part in strip_paragraphs(prose) if _has_both_labels(part.classes)]
        skipped["paragraphs that are not prose (headings, lists, tables)"] += len(paragraphs) - len(stripped)
        if stripped:
            return Passage([" ".join(part.words) for part in stripped], b"".join(part.classes for part in stripped))
    return None


def _has_both_labels(classes: bytes) -> bool:
    return CASE + PUNCT in classes or (CASE in classes and PUNCT in classes)


def _is_prose(paragraph: str) -> bool:
    ending = paragraph[-12:].rstrip("\u200b\u200e\u200f\ufeff \n")
    # A paragraph may end in a colon when it introduces a quotation.
    if not (SENTENCE_END.search(ending) or ending.endswith(":")) or paragraph == paragraph.upper():
        return False
    if paragraph.split(maxsplit=1)[0].islower():  # the rest of a sentence that a formula or a list interrupted
        return False
    digits = sum(map(paragraph.count, "0123456789"))
    return digits < len(paragraph) / 4 and not LIST_MARK.match(paragraph) and not TABLE_GAP.search(paragraph)
