"""Each baseline's scores, time and memory on a dataset folder, and the tagging speed of the two HMMs."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from baselines import running
from benchmarks.timing import measured, seconds
from competition.scoring.metrics import METRICS
from competition.scoring.results import score_file
from competition.scoring.solution import read_solution
from datasets import demo
from datasets.building.builder import build
from datasets.building.options import Options
from datasets.folders import CasingData


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", nargs="?", type=Path, help="default: the demo dataset")
    parser.add_argument(
        "--names", nargs="+", default=["nothing", "everything", "most-frequent", "hmm-nltk", "hmm", "crf"]
    )
    args = parser.parse_args()
    if not (folder := args.dataset):
        news, wikipedia = demo.corpora()
        build([news], [wikipedia], folder := scratch / "demo", Options(seed=demo.SEED))
    solution = read_solution((folder / "solution.csv").read_bytes())
    for name in args.names:
        took, peak = measured([sys.executable, "manage.py", "baseline", name, folder, "--out", scratch / name])
        result = score_file(solution, (scratch / name).read_bytes(), METRICS["macro_f1"])
        print(
            f"{name:<14} public {result.public.score:.4f}, private {result.private.score:.4f}, {took:.0f} s, "
            f"{peak:.0f} MB",
            flush=True,
        )
    if "hmm-nltk" in args.names:
        data = CasingData.from_folder(folder)
        words = data.test()[1]

        def tagging(name: str, repeats: int) -> float:
            tagger = running.train(name, data, None, lambda done, message: None)
            tagger.tag(words[:10])  # NLTK fills its tables on first use
            return seconds(lambda: tagger.tag(words), repeats)

        fast, slow = tagging("hmm", 9), tagging("hmm-nltk", 3)
        print(
            f"Tagging {len(words):,} words: hmm {1000 * fast:.1f} ms, hmm-nltk {1000 * slow:.0f} ms; "
            f"{slow / fast:.0f} times as fast"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(directory))
