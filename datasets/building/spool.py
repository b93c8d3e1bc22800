"""Stripped documents on disk, with only a small index in memory, so that a corpus may be of any size."""

from __future__ import annotations

import multiprocessing
import os
import sys
from array import array
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain, islice
from typing import IO, TypeVar

import numpy as np
from numpy.typing import NDArray

from datasets.building.overlap import repeats
from datasets.building.passages import Passage, Prepared, prepare
from datasets.readers.base import Document

T = TypeVar("T")
BATCH_CHARACTERS = 500_000
Batch = tuple[list[Prepared], Counter[str]]


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.ends = array("q", [0])
        self.lengths = array("q")
        self.digests = array("Q")
        self.sketches = array("Q")

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, place: int) -> Passage:
        self.file.flush()
        data = os.pread(self.file.fileno(), self.ends[place + 1] - self.ends[place], self.ends[place])
        return Passage.unpack(data, self.lengths[place])

    def append(self, passage: Passage) -> None:
        self.ends.append(self.ends[-1] + self.file.write(passage.pack()))
        self.lengths.append(len(passage.classes))

    def add(self, document: Prepared) -> None:
        self.append(document.passage)
        self.digests.append(document.digest)
        self.sketches.frombytes(document.sketch.tobytes())

    def repeats(self) -> NDArray[np.bool_]:
        return repeats(np.asarray(self.digests), np.asarray(self.sketches))


def _lighten() -> None:
    """NLTK imports these if it can, at 100 MB for each process. Its tokeniser needs neither."""
    sys.modules.update(dict.fromkeys(["scipy", "sklearn"]))  # type: ignore[arg-type]


def prepared(documents: Iterable[Document], processes: int) -> Iterator[Batch]:
    """Strips documents on several cores. The order never depends on how many."""
    batches = batched(documents, lambda document: sum(map(len, document.paragraphs)), BATCH_CHARACTERS)
    first = list(islice(batches, 4))
    if processes == 1 or len(first) < 4:  # too little text to pay for starting processes
        yield from map(prepare, chain(first, batches))
        return
    # Not forked: the caller may be a Celery worker with threads and open connections.
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _lighten) as pool:
        waiting: deque[Future[Batch]] = deque()
        for batch in chain(first, batches):
            waiting.append(pool.submit(prepare, batch))
            if len(waiting) > 2 * processes:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def batched(items: Iterable[T], size: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    batch: list[T] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= limit:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
