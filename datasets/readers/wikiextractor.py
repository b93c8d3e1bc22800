"""WikiExtractor's <doc> output. Its JSON output is read as JSON Lines, and cleaned here."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator

from datasets.readers.base import Document, Source
from datasets.readers.wikitext import HOLE, without_holes

OPENING = re.compile(r"\s*<doc\s")
CLOSING = re.compile(r"</doc>")
TAG = re.compile(r"</?[a-z]+\b[^<>]*>")
# What WikiExtractor leaves where it removed a template or a formula: "( ; born", "a height of .", "formula_3".
GAP = re.compile(
    r"\b(?:formula|codice)_\d+|(?<=\()\s*(?=[;,)])|(?<=\() |(?<=[ ,;])(?=\))"
    r"|(?<=\w )(?=[,;]|\.(?!\w| ?\.))|(?<=\S) (?= )"
)


def matches(head: str) -> bool:
    return re.match(r"<doc\s[^>]*\b(?:url|title)=", head) is not None


def read(source: Source) -> Iterator[Document]:
    for element in source.elements(OPENING, CLOSING):
        title = re.search(r'title="(.*)"', element.partition("\n")[0])
        yield article(html.unescape(title.group(1)) if title else "", element.partition("\n")[2])


def article(title: str, text: str) -> Document:
    first, _, rest = text.strip().partition("\n")
    return Document([rest if first.strip() == title else text], clean=paragraphs)


def paragraphs(text: str) -> list[str]:
    lines = (line.strip() for line in TAG.sub("", html.unescape(text)).replace("\xa0", " ").split("\n"))
    # Headings gain a full stop in some versions, so a very short line is taken for one.
    prose = (
        line for line in lines if line.count(" ") >= 6 and not line.startswith(("Section::", "BULLET::", "- ", "*"))
    )
    return [paragraph for line in prose if (paragraph := without_holes(GAP.sub(HOLE, line)))]
