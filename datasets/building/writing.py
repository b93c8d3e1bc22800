"""Writes the files of a dataset, in our layout or in that of 2013."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from datasets.building.passages import Passage
from datasets.folders import LAYOUTS, SAMPLE, SOLUTION
from datasets.stripping import CASE, PUNCT

CELLS = ("0,0", "1,0", "0,1", "1,1")
ALTA_LABELS = ("FF", "TF", "FT", "TT")
ALTA_WIKI_LABELS = ("False False", "True False", "False True", "True True")
LABELLED_HEADER = "Id,Word,Case,Punct\n"


@dataclass
class Tally:
    documents: int = 0
    words: int = 0
    case: int = 0
    punct: int = 0

    def add(self, classes: bytes) -> None:
        both = classes.count(CASE + PUNCT)
        self.documents += 1
        self.words += len(classes)
        self.case += classes.count(CASE) + both
        self.punct += classes.count(PUNCT) + both


def cells(words: Sequence[str]) -> list[str]:
    """Words as CSV cells. They hold no spaces or line ends, so only a comma or a quote needs quoting."""
    return ['"' + word.replace('"', '""') + '"' if "," in word or '"' in word else word for word in words]


def labelled_rows(words: Sequence[str], classes: bytes, first: int = 1) -> str:
    rows = zip(range(first, first + len(words)), cells(words), classes, strict=True)
    return "".join([f"{number},{word},{CELLS[word_class]}\n" for number, word, word_class in rows])


class Writer:
    def __init__(self, folder: Path, layout: str) -> None:
        self.folder = folder
        self.alta = layout == "alta"
        self.names = LAYOUTS[layout]
        self.tallies = {part: Tally() for part in ("train", "public", "private", "wiki")}

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[str]]:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", newline="") as file:
            yield file

    def train(self, passages: Iterable[Passage]) -> None:
        self._labelled(self.names.train, "train", passages)

    def wiki(self, number: int, passages: Iterable[Passage]) -> None:
        self._labelled(self.names.wiki.format(number), "wiki", passages)

    def _labelled(self, name: str, part: str, passages: Iterable[Passage]) -> None:
        with self._open(name) as file:
            file.write(
                {"train": "ID LABEL WORD\n", "wiki": "CAP PUNCT TOKEN\n"}[part] if self.alta else LABELLED_HEADER
            )
            first = 1
            for passage in passages:
                pairs = zip(passage.words, passage.classes, strict=True) if self.alta else ()
                if not self.alta:
                    file.write(labelled_rows(passage.words, passage.classes, first))
                elif part == "train":
                    file.writelines(
                        f"{n} {ALTA_LABELS[label]} {word}\n" for n, (word, label) in enumerate(pairs, first)
                    )
                else:
                    file.write("".join(f"{ALTA_WIKI_LABELS[label]} {word}\n" for word, label in pairs) + "\n")
                first += len(passage.classes)
                self.tallies[part].add(passage.classes)

    def test(self, documents: Iterable[tuple[str, Passage]]) -> None:
        with self._open(self.names.test) as test, self._open(SOLUTION) as solution:
            test.write("ID WORD\n" if self.alta else "Id,Word\n")
            solution.write("Id,Case,Punct,Usage,Document\n")
            first = 1
            for number, (part, passage) in enumerate(documents, 1):
                words, gap = (passage.words, " ") if self.alta else (cells(passage.words), ",")
                test.write("".join([f"{n}{gap}{word}\n" for n, word in enumerate(words, first)]))
                ending = f"{part.capitalize()},{number}\n"
                solution.write(
                    "".join([f"{n},{CELLS[label]},{ending}" for n, label in enumerate(passage.classes, first)])
                )
                first += len(words)
                self.tallies[part].add(passage.classes)
        with self._open(SAMPLE) as sample:
            # Made-up ids: the sample shows the form, and must owe nothing to the labels.
            ids = [" ".join(str(n) for n in numbers if n < first) for numbers in ((1, 2, 5), (4, 9))]
            csv.writer(sample, lineterminator="\n").writerows(
                [["Id", "documents"], ["Case", ids[0]], ["Punct", ids[1]]]
            )
