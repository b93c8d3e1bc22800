"""Plain text, hard-wrapped or not.

Plain text does not mark its documents. A short file among several is one; so is each line of a file of long lines
with no blank ones. Any other file is cut between paragraphs into documents of about 500 words.
"""

from __future__ import annotations

import re
import statistics
from collections.abc import Iterable, Iterator

from datasets.readers.base import OVERSIZED, SENTENCE_END, Document, Source
from sharedtask.reading.limits import LIMITS

WRAP_WIDTH = 130
DOCUMENT_CHARACTERS = 3000
BROKEN_AT_HYPHEN = re.compile(r"(?<=\w-)\n(?=\w)(?!(?:and|or|to)\b)")  # but "pre- and post-war" keeps its space
INDENTED = re.compile(r"[ \t]+\S")


def matches(head: str) -> bool:
    return True


def read(source: Source) -> Iterator[Document]:
    lines = source.head.strip().split("\n")
    line_each = all(map(str.strip, lines)) and statistics.median(map(len, lines)) > 400
    held: list[str] = []
    size = 0
    for paragraph in _unwrapped(_bounded(source), _is_wrapped(source.head)):
        held.append(paragraph)
        size += len(paragraph)
        if (line_each and len(lines) > 20) or (not source.whole and (line_each or size >= DOCUMENT_CHARACTERS)):
            yield Document(held)
            held, size = [], 0
    if held or not source.head:
        yield Document(held)


def paragraphs(text: str) -> list[str]:
    return list(_unwrapped(text.splitlines(), _is_wrapped(text)))


def _bounded(source: Source) -> Iterator[str]:
    for line in source.lines():
        source.skipped[OVERSIZED] += line is None
        yield line or ""


def _is_wrapped(text: str) -> bool:
    lengths = [len(line) for line in text.split("\n") if line.strip()]
    return sum(length for length in lengths if length > WRAP_WIDTH) < sum(lengths) / 4


def _unwrapped(lines: Iterable[str], wrapped: bool) -> Iterator[str]:
    held: list[str] = []
    size = 0
    for line in lines:
        ended = bool(held) and SENTENCE_END.search(held[-1][-10:]) is not None
        starts = not wrapped or (ended and (INDENTED.match(line) or size > DOCUMENT_CHARACTERS))
        if held and (starts or not line.strip() or size > LIMITS.document_bytes):
            yield _joined(held)
            held, size = [], 0
        if line.strip():
            held.append(line.strip())
            size += len(line)
    if held:
        yield _joined(held)


def _joined(lines: list[str]) -> str:
    return BROKEN_AT_HYPHEN.sub("", "\n".join(lines)).replace("\n", " ") if len(lines) > 1 else lines[0]
