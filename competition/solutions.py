"""A task's solution, parsed once in each process."""

from __future__ import annotations

import hashlib
import threading
from functools import lru_cache
from typing import Any

import numpy as np

from competition.models import Task
from competition.scoring.solution import Solution, read_solution
from competition.scoring.targets import Kind
from sharedtask import blobs
from sharedtask.errors import Forbidden

_parsing = threading.Lock()


def of(task: Task) -> Solution:
    if not task.solution:
        raise Forbidden("This task has no solution yet.")
    with _parsing:  # when a class arrives at a fresh process, one thread parses and the others wait for it
        return _parsed(task.solution, task.scorer.kind)


@lru_cache(maxsize=8)
def _parsed(digest: str, kind: Kind) -> Solution:
    return read_solution(blobs.read(digest), kind)


def describe(solution: Solution) -> dict[str, Any]:
    """What pages need to know without parsing it."""
    return {
        "id": solution.id_name,
        "targets": list(solution.targets.names),
        "binary": solution.targets.binary,
        "rows": solution.ids.count,
        "public_rows": int((solution.usage == 0).sum()),
        "private_rows": int((solution.usage == 1).sum()),
        # Of the labels alone: a new split of revealed labels is still revealed.
        "fingerprint": hashlib.sha256(np.ascontiguousarray(solution.values, dtype=np.float64).data).hexdigest(),
    }
