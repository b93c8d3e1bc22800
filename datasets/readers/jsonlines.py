"""JSON Lines with a text field, one document a line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from datasets.readers import plain, wikiextractor
from datasets.readers.base import OVERSIZED, Document, Source
from datasets.readers.table import TEXT_NAMES
from sharedtask.errors import BadFile, listed
from sharedtask.reading.tables import key
from sharedtask.reading.text import NotText


def matches(head: str) -> bool:
    # Records below a comment or a title are refused at that line, rather than read as prose.
    return bool(re.match(r'\[?\s*\{\s*"', head) or re.match(r'(?:.*\n){1,5}\{\s*"\w+"\s*:.*\}\s*\{\s*"', head))


def read(source: Source) -> Iterator[Document]:
    started = False
    for number, line in enumerate(source.lines(), 1):
        if line is None:
            source.skipped[OVERSIZED] += 1
        elif line.strip():
            try:
                yield _document(line)
            except (ValueError, RecursionError) as error:
                # A file that is wrong from its first line is some other JSON file, not a damaged corpus.
                raise (BadFile if started else NotText)(f"Line {number} {error}") from error
            started = True


def _document(line: str) -> Document:
    try:
        record = json.loads(line)
    except json.JSONDecodeError:
        record = None
    if not isinstance(record, dict):
        raise ValueError('is not one JSON object. Write one per line, such as {"text": "…"}.')
    fields = {key(name): value for name, value in record.items()}
    name = next((name for name in TEXT_NAMES if name in fields), None)
    if name is None or not isinstance(text := fields[name] or "", str):
        raise ValueError(f'has no "text" field that is a string. Its fields are: {listed(list(record))}.')
    if "curid=" in str(fields.get("url")) or {"revid", "title"} <= fields.keys():
        return wikiextractor.article(str(fields.get("title")), text)
    return Document([text], clean=plain.paragraphs)
