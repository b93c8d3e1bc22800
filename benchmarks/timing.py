"""What the benchmarks share."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import numpy as np

from baselines.running import submission


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def percentiles(times: Sequence[float]) -> str:
    return "median {:.0f} ms, 95th percentile {:.0f} ms, worst {:.0f} ms".format(
        *1000 * np.percentile(times, [50, 95, 100])
    )


def measured(argv: Sequence[object]) -> tuple[float, float]:
    """Runs a command: its seconds, and the peak in MB of its and its children's memory together (Linux only)."""
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen(list(map(str, argv)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, _megabytes(process.pid))
            time.sleep(0.2)
    if process.returncode:
        raise SystemExit(f"{argv} failed")
    return time.perf_counter() - start, peak


def _megabytes(pid: int) -> float:
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
        return own + sum(
            _megabytes(int(child)) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        )
    except OSError:
        return 0


class Synthetic:
    """A test set with the 2013 label rates, in documents of about 650 tokens. Only its size matters."""

    def __init__(self, tokens: int = 130_000, document: int = 650) -> None:
        self.rng = np.random.default_rng(0)
        self.labels = self.rng.random((tokens, 2)) < [0.17, 0.11]
        self.documents = np.arange(tokens) // document
        self.ids = [str(n) for n in range(1, tokens + 1)]

    def solution(self) -> bytes:
        rows = zip(self.ids, self.labels.astype(int).tolist(), self.documents.tolist(), strict=True)
        lines = (f"{n},{case},{punct},{('Public', 'Private')[d % 2]},{d}\n" for n, (case, punct), d in rows)
        return ("Id,Case,Punct,Usage,Document\n" + "".join(lines)).encode()

    def guess(self, error: float) -> np.ndarray:
        return self.labels ^ (self.rng.random(self.labels.shape) < error)

    def submission(self, error: float = 0.05) -> bytes:
        return submission(self.ids, self.guess(error) @ [1, 2])
