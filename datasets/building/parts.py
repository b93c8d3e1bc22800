"""One corpus file, stripped. Files are independent at this stage, so several machines can each take some."""

from __future__ import annotations

import json
import struct
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from datasets.building.overlap import SKETCH
from datasets.building.passages import Passage, Prepared
from datasets.building.spool import prepared
from datasets.readers import read_corpus

HEAD = struct.Struct("<QQQ")
"""A document's words, bytes and digest. No words marks the end, and the counts of what was skipped follow."""


def write_part(
    path: Path, out: IO[bytes], *, alone: bool, processes: int, tag: str, progress: Callable[[float, str], None]
) -> None:
    """`tag` is written at the end, and otherwise ignored."""
    skipped: Counter[str] = Counter()
    with path.open("rb") as stream:
        for documents, left_out in prepared(read_corpus(stream, path.name, skipped, alone=alone), processes):
            skipped.update(left_out)
            progress(1 if stream.closed else stream.tell() / (path.stat().st_size or 1), f"Reading {path.name}")
            for document in documents:
                data = document.passage.pack()
                out.write(HEAD.pack(len(document.passage.classes), len(data), document.digest))
                out.write(document.sketch.astype("<u8").tobytes() + data)
    out.write(HEAD.pack(0, 0, 0) + json.dumps([skipped, tag]).encode())


def read_part(file: IO[bytes], skipped: Counter[str]) -> Iterator[Prepared]:
    while (head := HEAD.unpack(file.read(HEAD.size)))[0]:
        words, size, digest = head
        sketch = np.frombuffer(file.read(8 * SKETCH), "<u8")
        yield Prepared(Passage.unpack(file.read(size), words), digest, sketch)
    skipped.update(json.loads(file.read())[0])
