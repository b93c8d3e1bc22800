"""Building a dataset from Gigaword files, against NLTK's tokeniser over the same text in one process.

Without --news the text is generated: words drawn from the demo corpora at their own frequencies, and one in fifty
invented, so that new word forms keep coming as they do in real news.
"""

from __future__ import annotations

import argparse
import gzip
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from nltk.tokenize import NLTKWordTokenizer

from benchmarks.timing import measured
from datasets import demo
from datasets.readers import corpus_files, read_corpus

FILE_WORDS, DOCUMENT, PARAGRAPH = 1_000_000, 500, 33


def paragraphs(paths: list[Path]) -> Iterator[str]:
    for path in corpus_files(paths, Counter()):
        with path.open("rb") as stream:
            yield from (text for document in read_corpus(stream, path.name, Counter()) for text in document.prose())


def generate(folder: Path, words: int) -> None:
    real = [word for text in paragraphs(list(demo.corpora())) for word in text.split() if not set(word) & set("<&|")]
    stock, rng = np.array(real, dtype=object), np.random.default_rng(0)
    folder.mkdir()
    for number in range(max(words // FILE_WORDS, 1)):
        drawn = rng.choice(stock, FILE_WORDS)
        rare = np.flatnonzero(rng.random(FILE_WORDS) < 0.02)
        drawn[rare] = [f"{word}{n:x}" for word, n in zip(drawn[rare], rng.integers(0, 64, len(rare)), strict=True)]
        with gzip.open(folder / f"gen_eng_{number:03}.gz", "wt", 1, encoding="utf-8") as file:
            for start in range(0, FILE_WORDS, DOCUMENT):
                texts = (
                    " ".join(drawn[at : at + PARAGRAPH - 2]) for at in range(start, start + DOCUMENT - 10, PARAGRAPH)
                )
                body = "".join(f"<P>\nThe {text} today.\n</P>\n" for text in texts)
                file.write(f'<DOC id="GEN_{number}_{start}" type="story" >\n<TEXT>\n{body}</TEXT>\n</DOC>\n')


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--news", type=Path)
    parser.add_argument("--words", type=int, default=5_000_000, help="how much text to generate")
    parser.add_argument("--no-reference", action="store_true")
    args = parser.parse_args()
    if not (news := args.news):
        generate(news := scratch / "news", args.words)
    took, peak = measured(
        [sys.executable, "manage.py", "build_dataset", "--news", news, "--out", scratch / "out", "--seed", 1]
    )
    print(f"build_dataset: {took:.1f} s, {peak:.0f} MB in all its processes", flush=True)
    if not args.no_reference:
        tokenise, reference, words = NLTKWordTokenizer().tokenize, 0.0, 0
        for text in paragraphs([news]):
            start = time.perf_counter()
            tokenise(text)
            reference, words = reference + time.perf_counter() - start, words + text.count(" ") + 1
        print(
            f"NLTK's tokeniser alone on the {words:,} words: {reference:.1f} s; the build is "
            f"{reference / took:.1f} times as fast"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(directory))
