"""The experiments of Laws et al. (2011) on recorded answers, with our default beside their strategies.

Writes results.md and its plots. docs/crowd-results.md says where the data comes from.
"""

from __future__ import annotations

import argparse
import random
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

from benchmarks import crowd_report
from crowd.methods import files, recordings, simulated
from crowd.methods.items import Item
from crowd.methods.replay import Oracle, Outcome, Replay
from crowd.methods.schemes import Scheme
from crowd.methods.strategy import Strategy
from datasets.folders import CasingData
from datasets.stripping import PUNCT

BUDGETS = {"entities": 5820, "sentiment": 1130, "casing": 1500}
VOTE = {"combine": "vote"}
GRID: dict[str, dict[str, Any]] = {
    "single": {"combine": "single"},
    "3-voting": VOTE | {"max_votes": 3},
    "voting": VOTE,
    "voting with fragments": VOTE | {"fragments": True},
}
PAPER = {"select": "margin", **GRID["voting with fragments"]}


@dataclass(frozen=True)
class Experiment:
    task: str
    name: str
    strategy: dict[str, Any] = field(default_factory=dict)
    oracle: Oracle = field(default_factory=Oracle)
    budget: int = 0
    seed: int = 0


def experiments(task: str) -> list[Experiment]:
    rows = {"sentiment": ["single", "voting"], "casing": ["single", "voting with fragments"]}.get(task, list(GRID))
    found = [
        Experiment(task, f"{how}, {row}", {"select": how, **GRID[row]}) for how in ("random", "margin") for row in rows
    ]
    found.append(Experiment(task, "default"))
    found.append(
        Experiment(task, "margin on gold labels (oracle)", {"select": "margin", **GRID["single"]}, Oracle(labels=True))
    )
    if task == "entities":
        for name, rule in (("blocking", {"block_below": 0.5}), ("bypass", {"bypass_above": 0.7})):
            found.append(Experiment(task, f"{name}, estimated quality", PAPER | rule))
            found.append(Experiment(task, f"{name}, true quality (oracle)", PAPER | rule, Oracle(quality=True)))
    return found


def _sentiment(path: Path, seed: int) -> Replay:
    records = files.read_records(path.read_bytes(), "classes")
    random.Random(seed).shuffle(records)
    scheme = Scheme.inferred(records)
    test, pool = files.encode(records[: len(records) // 4], scheme), files.encode(records[len(records) // 4 :], scheme)
    return Replay(scheme, simulated.with_workers(pool, scheme, seed), test)


def _casing(folder: Path, seed: int) -> Replay:
    """Pieces of the training file: its last quarter is the test set. Each starts after a mark."""
    data = CasingData.from_folder(folder)
    text, scheme, cuts = data.training(data.layout.train), Scheme("casing"), [0]
    for place, label in enumerate(text.classes, 1):
        if label & PUNCT and place - cuts[-1] >= 12:
            cuts.append(place)
    spans = list(pairwise(cuts))

    def encoded(some: list[tuple[int, int]]) -> files.Encoded:
        gold = {n: np.array(list(text.classes[a:b]), np.int16) for n, (a, b) in enumerate(some)}
        return files.Encoded([Item(str(a), text.words[a:b]) for a, b in some], [], gold)

    cut = len(spans) * 3 // 4
    return Replay(scheme, simulated.with_workers(encoded(spans[:cut]), scheme, seed), encoded(spans[cut:]))


@cache
def prepared(task: str, paths: tuple[Path, ...], seed: int) -> Replay:
    if task == "entities":
        return recordings.prepare(*(path.read_bytes() for path in paths))[0]  # type: ignore[arg-type]
    return {"sentiment": _sentiment, "casing": _casing}[task](paths[0], seed)


def _accuracy(replay: Replay, outcome: Outcome) -> float:
    """Of the answers that were bought: the paper's share of non-O gold tokens, or of documents."""
    gold, bought = replay.recording.gold, outcome.evidence.answers
    pairs = [(gold[place], codes) for place, given in bought.items() for codes in given.values()]
    truth, given = (np.concatenate(side) for side in zip(*pairs, strict=True))
    return float((truth == given)[(truth > 0) | (not replay.scheme.is_sequence)].mean())


def run(experiment: Experiment, paths: tuple[Path, ...]) -> dict[str, Any]:
    replay = prepared(experiment.task, paths, 0 if experiment.task == "entities" else experiment.seed)
    strategy, start = Strategy.preset(replay.scheme, **experiment.strategy), time.perf_counter()
    outcome = replay.run(strategy, experiment.budget, experiment.seed, experiment.oracle)
    return outcome.summary() | {
        "seconds": time.perf_counter() - start,
        "accuracy": _accuracy(replay, outcome),
        "with_gold": replay.score_with_gold(list(outcome.evidence.answers)),
        "counts": replay.scheme.counts(replay.truths, outcome.predictions),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entities", nargs=2, type=Path, metavar=("RECORDING", "TEST"))
    parser.add_argument("--sentiment", nargs=1, type=Path, metavar="REVIEWS", help="items with gold")
    parser.add_argument("--casing", nargs=1, type=Path, metavar="DATASET")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(args.processes) as pool, (args.out / "results.md").open("w") as report:

        def results(wanted: list[Experiment], paths: tuple[Path, ...]) -> crowd_report.Results:
            seeded = [replace(e, budget=e.budget or BUDGETS[e.task], seed=s) for e in wanted for s in range(args.seeds)]
            done = list(pool.map(run, seeded, [paths] * len(seeded)))
            return {e.name: done[n * args.seeds : (n + 1) * args.seeds] for n, e in enumerate(wanted)}

        for task in BUDGETS:
            if paths := tuple(getattr(args, task) or ()):
                found = results(experiments(task), paths)
                paper = "margin, voting" if task == "sentiment" else "margin, voting with fragments"
                quarter = Experiment(task, "default, a quarter of the budget", budget=BUDGETS[task] // 4)
                tokens = round(mean(one["tokens"] for one in found[paper]))
                equal = Experiment(task, "default, the paper's best's tokens", {"cost": "tokens"}, budget=tokens)
                found |= results([quarter, equal], paths)
                text = crowd_report.write(task, found, paper, prepared(task, paths, 0), paths[0], args.out)
                print(text, flush=True)
                print(text, file=report, flush=True)


if __name__ == "__main__":
    main()
