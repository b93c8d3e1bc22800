"""The build, from corpus files to a finished folder."""

from __future__ import annotations

import hashlib
import json
import os
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import IO, Any

import numpy as np

from datasets import folders
from datasets.building.options import NEWS_PARTS, Options
from datasets.building.overlap import Overlap
from datasets.building.parts import read_part
from datasets.building.passages import Passage
from datasets.building.splitting import deal, targets
from datasets.building.spool import Spool, batched, prepared
from datasets.building.summary import warnings
from datasets.building.writing import Writer
from datasets.readers import corpus_files, read_corpus
from datasets.readers.base import Document
from sharedtask.errors import BadFile, Refusal

Progress = Callable[[float, str], None]
Part = tuple[dict[str, Any], IO[bytes]]
"""A source as the manifest lists it, and its stripped documents."""
READING_SHARE = 0.7


def build(
    news: Sequence[Path],
    wikipedia: Sequence[Path],
    out: Path,
    options: Options,
    progress: Progress = lambda done, message: None,
    processes: int | None = None,
) -> dict[str, Any]:
    """Builds the dataset in `out` and returns its manifest. The folder appears whole or not at all."""
    if not news and not wikipedia:
        raise Refusal("Give some text to build from: news, Wikipedia or both.")
    corpora = {"news": news, "wikipedia": wikipedia}
    return _build(lambda job: job.read(corpora, processes or os.cpu_count() or 1), out, options, progress)


def assemble(parts: Iterable[Part], out: Path, options: Options, progress: Progress) -> dict[str, Any]:
    """The same as `build`, byte for byte, from files that `parts.write_part` has stripped. News comes first."""
    return _build(lambda job: job.read_parts(parts), out, options, progress)


def _build(read: Callable[[_Build], None], out: Path, options: Options, progress: Progress) -> dict[str, Any]:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise Refusal(f"{out} already exists and is not empty. Choose another folder, or remove this one.")
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=f".{out.name}-") as scratch:
        folder = Path(scratch, "dataset")
        with Path(scratch, "spool").open("w+b") as file:
            job = _Build(Spool(file), Writer(folder, options.layout), options, progress)
            read(job)
            job.write()
        manifest = job.manifest()
        (folder / folders.MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
        folder.replace(out)
    return manifest


class _Build:
    def __init__(self, spool: Spool, writer: Writer, options: Options, progress: Progress) -> None:
        self.spool, self.writer, self.options, self.progress = spool, writer, options, progress
        self.rng = random.Random(options.seed)
        self.skipped: Counter[str] = Counter()
        self.sources: list[dict[str, Any]] = []
        self.corpora: dict[str, range] = {}
        self.sizes: dict[str, float] = {}
        self.bytes_read = self.words_checked = 0
        self.total_words = 1

    def read(self, corpora: dict[str, Sequence[Path]], processes: int) -> None:
        files = {kind: corpus_files(paths, self.skipped) for kind, paths in corpora.items() if paths}
        total = sum(path.stat().st_size for paths in files.values() for path in paths) or 1
        for kind, paths in files.items():
            start = len(self.spool)
            for documents, skipped in prepared(self._documents(kind, paths, total), processes):
                self.skipped.update(skipped)
                for document in documents:
                    self.spool.add(document)
            self.corpora[kind] = range(start, len(self.spool))

    def read_parts(self, parts: Iterable[Part]) -> None:
        for source, file in parts:
            start = self.corpora.get(source["kind"], range(len(self.spool), 0)).start
            with file:
                for document in read_part(file, self.skipped):
                    self.spool.add(document)
            self.sources.append(source)
            self.corpora[source["kind"]] = range(start, len(self.spool))

    def _documents(self, kind: str, paths: list[Path], total: int) -> Iterator[Document]:
        for path in paths:
            size = path.stat().st_size
            self.sources.append({"kind": kind, "name": path.name, "bytes": size, "sha256": checksum(path)})
            with path.open("rb") as stream:
                for document in read_corpus(stream, path.name, self.skipped, alone=len(paths) == 1):
                    done = self.bytes_read + (size if stream.closed else stream.tell())
                    self.progress(READING_SHARE * done / total, f"Reading {path.name}")
                    yield document
            self.bytes_read += size

    def write(self) -> None:
        repeats = self.spool.repeats()
        self.skipped["duplicate or near-duplicate documents"] += int(repeats.sum())
        kept = {kind: [place for place in places if not repeats[place]] for kind, places in self.corpora.items()}
        lengths = {place: self.spool.lengths[place] for place in kept.get("news", kept.get("wikipedia", []))}
        if len(lengths) < len(NEWS_PARTS):
            raise self._too_little(
                f"The corpus has {len(lengths)} usable documents, and each of 3 parts needs its own."
            )
        self.total_words = sum(self.spool.lengths)
        self.sizes = targets(sum(lengths.values()), self.options, with_wiki="news" not in kept)
        parts = deal(lengths, self.sizes, self.rng)
        self.skipped["documents beyond the sizes asked for"] += len(parts.get("unused", []))

        test = [(part, place) for part in ("public", "private") for place in parts[part]]
        self.rng.shuffle(test)
        self.writer.test((part, self.spool[place]) for part, place in test)
        overlap = Overlap(self.spool[place].text for _, place in test)
        self.writer.train(self._joined(self._unseen(parts["train"], overlap)))
        self._write_wiki(self._unseen(parts.get("wiki", kept.get("wikipedia", []) if "news" in kept else []), overlap))
        if empty := [part for part in NEWS_PARTS if not self.writer.tallies[part].words]:
            raise self._too_little(f"No text was left for the {empty[0]} part. Add documents, or ask for other sizes.")

    def _too_little(self, message: str) -> BadFile:
        return BadFile(message, *(f"Skipped: {count:,} {reason}." for reason, count in self.skipped.items() if count))

    def _unseen(self, places: Iterable[int], overlap: Overlap) -> Iterator[tuple[int, Passage]]:
        """The paragraphs of these documents that the test set does not share, each with its document."""
        paragraphs = ((place, paragraph) for place in places for paragraph in self.spool[place].split())
        for batch in batched(paragraphs, lambda pair: len(pair[1].classes), 100_000):
            found = overlap.found_in([paragraph.text for _, paragraph in batch])
            self.skipped["training paragraphs that overlap the test set"] += int(found.sum())
            self.words_checked += sum(len(paragraph.classes) for _, paragraph in batch)
            self.progress(READING_SHARE + (1 - READING_SHARE) * self.words_checked / self.total_words, "Writing files")
            yield from (pair for pair, shared in zip(batch, found, strict=True) if not shared)

    @staticmethod
    def _joined(paragraphs: Iterator[tuple[int, Passage]]) -> Iterator[Passage]:
        for _, group in groupby(paragraphs, key=lambda pair: pair[0]):
            pieces = [paragraph for _, paragraph in group]
            yield Passage([piece.paragraphs[0] for piece in pieces], b"".join(piece.classes for piece in pieces))

    def _write_wiki(self, paragraphs: Iterator[tuple[int, Passage]]) -> None:
        start = len(self.spool)
        for _, paragraph in paragraphs:
            self.spool.append(paragraph)
        order = np.arange(start, len(self.spool))
        self.rng.shuffle(order)  # type: ignore[arg-type]
        before = np.cumsum(lengths := np.asarray(self.spool.lengths)[order]) - lengths
        order = order[before < (self.options.wiki_words or np.inf)]
        if len(order):
            for number, places in enumerate(np.array_split(order, min(self.options.wiki_files, len(order)))):
                self.writer.wiki(number, (self.spool[place] for place in places))

    def manifest(self) -> dict[str, Any]:
        folder = self.writer.folder
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        manifest = {
            "format_version": folders.FORMAT_VERSION,
            "seed": self.options.seed,
            "layout": self.options.layout,
            "options": {name: value for name, value in asdict(self.options).items() if name not in ("seed", "layout")},
            "test_source": "news" if "news" in self.corpora else "wikipedia",
            "sources": self.sources,
            "counts": {part: asdict(tally) for part, tally in self.writer.tallies.items()},
            "skipped": {reason: count for reason, count in sorted(self.skipped.items()) if count},
            "checksums": {path.relative_to(folder).as_posix(): checksum(path) for path in files},
        }
        return {**manifest, "warnings": warnings(manifest, self.sizes)}


def checksum(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise BadFile(f"Cannot read {path}: {error.strerror}.") from error
