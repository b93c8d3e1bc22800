"""Streaming readers for corpora. A format is one module with `matches` and `read`, and one line in READERS."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from datasets.readers import gigaword, jsonlines, mediawiki, plain, table, wikiextractor
from datasets.readers.base import Document, Source
from sharedtask.errors import BadFile
from sharedtask.reading.archives import ZIP, damage_refused, is_clutter, is_workbook, streams
from sharedtask.reading.limits import LIMITS
from sharedtask.reading.text import HEAD, NotText, open_text

# In order of detection; plain text matches anything.
READERS = {
    "MediaWiki XML": mediawiki,
    "WikiExtractor": wikiextractor,
    "Gigaword SGML": gigaword,
    "JSON Lines": jsonlines,
    "CSV": table,
    "plain text": plain,
}
STRAY_NAMES = ("readme", "license", "licence", "copying", "md5sum", "sha1sum", "sha256sum")
STRAY_SUFFIXES = (".dtd", ".html", ".htm", ".py", ".sh", ".md5", ".log", ".tbl", ".ipynb")
STRAY = "stray files"


def corpus_files(paths: Iterable[Path], skipped: Counter[str]) -> list[Path]:
    """The given files, and those inside the given folders in a fixed order."""
    files = []
    for path in paths:
        if path.is_dir():
            inside = sorted(file for file in path.rglob("*") if file.is_file())
            kept = [file for file in inside if not is_clutter(str(file.relative_to(path))) and not _stray(file.name)]
            skipped[STRAY] += len(inside) - len(kept)
            files += kept
        elif path.is_file():
            files.append(path)
        else:
            raise BadFile(f"There is no file or folder {path}.")
    return files


def read_corpus(stream: IO[bytes], name: str, skipped: Counter[str], *, alone: bool = True) -> Iterator[Document]:
    """The documents in one file or archive. A file that is not text is an error only when it is the whole corpus."""
    with damage_refused(name):
        for inner_name, inner in streams(stream, name):
            only = alone and inner_name == name
            try:
                if inner_name != name and _stray(Path(inner_name).name):
                    raise NotText
                yield from _read_file(inner, inner_name, skipped, only)
            except NotText as error:
                if only:
                    raise BadFile(f"{inner_name}: {error}") from error
                skipped[STRAY] += 1
            except BadFile as error:
                raise BadFile(*(f"{inner_name}: {message}" for message in error.messages)) from error


def _read_file(stream: IO[bytes], name: str, skipped: Counter[str], only: bool) -> Iterator[Document]:
    packed = stream.read(4).startswith(ZIP)
    stream.seek(0)
    if packed:
        if not is_workbook(data := stream.read(LIMITS.unpacked_bytes)):
            raise NotText("This is an Office document. Save it as plain text.")
        yield from table.read_workbook(data, skipped)
        return
    text = open_text(stream)
    head = text.read(HEAD)
    text.seek(0)
    source = Source(name, text, head.lstrip(), whole=len(head) < HEAD and not only, skipped=skipped)
    yield from next(reader for reader in READERS.values() if reader.matches(source.head)).read(source)


def _stray(name: str) -> bool:
    return name.lower().lstrip("0_").startswith(STRAY_NAMES) or name.lower().endswith(STRAY_SUFFIXES)
