"""Reads a dataset folder, in either layout. Nothing here opens the solution."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from datasets.stripping import CASE, PUNCT, Stripped
from sharedtask.errors import BadFile, Faults, Refusal, faults_in, quoted
from sharedtask.reading.archives import is_clutter, read_path
from sharedtask.reading.tables import has_column, read_table
from sharedtask.reading.text import decode

FORMAT_VERSION = 1
SOLUTION, MANIFEST, SAMPLE = "solution.csv", "manifest.json", "sample_submission.csv"
EXTRA = "extra/"
"""The folder of training files that were added after the build."""
TRUTHS = {"1": 1, "t": 1, "true": 1, "0": 0, "f": 0, "false": 0}


@dataclass(frozen=True)
class Layout:
    train: str
    test: str
    wiki: str


LAYOUTS = {
    "csv": Layout("train.csv", "test.csv", "wiki/split{}.csv"),
    "alta": Layout("casepunct/train.csv", "casepunct/testdata.csv", "wikidata/train/split{}.txt"),
}


def folder_files(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise BadFile(f"There is no folder {folder}. Make a dataset with build_dataset.")
    names = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    return {name: path for name, path in names.items() if not is_clutter(name)}


def read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).exists():
        return {}
    try:
        manifest = json.loads(decode(read_path(folder / MANIFEST)))
        newer = manifest["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise BadFile(f"{folder / MANIFEST} is damaged. Build the dataset again, or remove that file.") from error
    if newer:
        raise BadFile(f"{folder} was built by a later version of sharedtask. Upgrade to read it.")
    return manifest


def is_casing(names: Iterable[str]) -> bool:
    return any({layout.train, layout.test} <= set(names) for layout in LAYOUTS.values())


class CasingData:
    """The participants' files of a casing dataset, wherever they are kept."""

    def __init__(self, names: Iterable[str], read: Callable[[str], bytes]) -> None:
        self.names = set(names) - {SOLUTION, MANIFEST}
        self.read = read
        layout = next((layout for layout in LAYOUTS.values() if layout.test in self.names), None)
        if layout is None:
            raise BadFile("This is not a casing dataset: it has neither test.csv nor casepunct/testdata.csv.")
        self.layout = layout

    @classmethod
    def from_folder(cls, folder: Path) -> CasingData:
        read_manifest(folder)
        files = folder_files(folder)
        return cls(files, lambda name: read_path(files[name]))

    def wiki_numbers(self) -> list[int]:
        pattern = re.escape(self.layout.wiki).replace(r"\{\}", r"(\d+)")
        return sorted(int(match.group(1)) for name in self.names if (match := re.fullmatch(pattern, name)))

    def select(self, parts: str | None = None) -> list[str]:
        """The training files named by a list such as `train,wiki0-5,extra`; all of them by default."""
        names: list[str] = []
        for part in (parts or "train,wiki,extra").lower().replace(" ", "").split(","):
            if part == "train":
                found = sorted(self.names & {self.layout.train})
            elif part == "extra":
                found = sorted(name for name in self.names if name.startswith(EXTRA) and name.endswith(".csv"))
            elif match := re.fullmatch(r"wiki(?:(\d+)(?:-(\d+))?)?", part):
                low, high = int(match.group(1) or 0), float(match.group(2) or match.group(1) or "inf")
                found = [self.layout.wiki.format(number) for number in self.wiki_numbers() if low <= number <= high]
            else:
                raise Refusal(
                    f"{quoted(part)} is not a training part. Use train, wiki, extra or a range such as wiki0-5."
                )
            if parts and not found:
                raise Refusal(f"The dataset has no training files for {quoted(part)}.")
            names += found
        if not names:
            raise BadFile("The dataset has no training files.")
        return list(dict.fromkeys(names))

    def is_wiki(self, name: str) -> bool:
        return name.startswith(self.layout.wiki.partition("{")[0])

    def training(self, name: str) -> Stripped:
        words, classes = [], bytearray()
        faults = Faults()
        for line, (word, case, punct) in self._rows(name, "Word", "Case", "Punct"):
            try:
                classes.append(CASE * TRUTHS[case.strip().lower()] + PUNCT * TRUTHS[punct.strip().lower()])
            except KeyError:
                faults.add(
                    f"{name}, line {line}: the labels are {quoted(case)} and {quoted(punct)}, but must be 0 or 1."
                )
            words.append(word)
        faults.check()
        return Stripped(words, bytes(classes))

    def test(self) -> tuple[list[str], list[str]]:
        """The ids and the words."""
        rows = [cells for _, cells in self._rows(self.layout.test, "Id", "Word")]
        if not rows:
            raise BadFile(f"{self.layout.test} has no words.")
        return [row[0] for row in rows], [row[1] for row in rows]

    def _rows(self, name: str, *columns: str) -> Iterable[tuple[int, list[str]]]:
        with faults_in(name):
            if name.startswith(("casepunct/", "wikidata/")):
                return list(_alta_rows(decode(self.read(name))))
            table = read_table(self.read(name), has_column("Word"))
            places = [place for column in columns if (place := table.find(column)) is not None]
            if len(places) < len(columns):
                raise BadFile(f"It needs the columns {', '.join(columns)}.")
            faults = Faults()
            rows = [(line, [cells[place] for place in places]) for line, cells in table.regular_rows(faults)]
            faults.check()
        return rows


def _alta_rows(text: str) -> Iterable[tuple[int, list[str]]]:
    header, *lines = text.split("\n")
    names = header.upper().split()
    for number, line in enumerate(lines, 2):
        if not (cells := line.split()):
            continue
        if len(cells) != len(names):
            raise BadFile(f"Line {number} has {len(cells)} fields, but the header has {len(names)}.")
        if "LABEL" in names:
            yield number, [cells[-1], cells[1][:1], cells[1][1:]]
        else:
            yield number, [cells[-1], *cells[:2]] if "CAP" in names else cells
