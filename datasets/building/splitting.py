"""Deals whole documents out to the parts of a dataset."""

from __future__ import annotations

import random

from datasets.building.options import NEWS_PARTS, Options
from sharedtask.errors import Refusal
from sharedtask.reading.limits import LIMITS

WIKI_SHARE = 0.6
"""With Wikipedia alone, the share that becomes extra training files, as in 2013."""


def targets(words: int, options: Options, *, with_wiki: bool) -> dict[str, float]:
    """How many words each part should get. What is left over goes to `wiki`, or is `unused`."""
    sizes = {part: float(size) for part, size in options.sizes.items() if size}
    free = words - sum(sizes.values())
    if free < 0 or (free == 0 and len(sizes) < 3):
        raise Refusal(f"The sizes add up to {sum(sizes.values()):,.0f} words, but the corpus has {words:,} to give.")
    shares = {part: share for part, share in zip(NEWS_PARTS, options.shares, strict=True) if part not in sizes}
    pool = free * (1 - WIKI_SHARE if with_wiki else 1)
    for part, share in shares.items():
        sizes[part] = pool * share / sum(shares.values())
        if part != "train":
            sizes[part] = min(sizes[part], LIMITS.test_rows / 5)
    if sizes["public"] + sizes["private"] > LIMITS.test_rows:
        raise Refusal(f"A test set may have {LIMITS.test_rows:,} words at most. Ask for smaller partitions.")
    spare = words - sum(sizes.values())
    if "train" in shares and not with_wiki:
        sizes["train"] += spare
    elif spare >= 1:
        sizes["wiki" if with_wiki else "unused"] = spare
    return sizes


def deal(lengths: dict[int, int], sizes: dict[str, float], rng: random.Random) -> dict[str, list[int]]:
    """Gives each document to the part that is furthest from full.

    The long documents go first, the longest foremost, so that the many short ones can even out the sizes.
    """
    order = list(lengths)
    rng.shuffle(order)
    long = min(sizes[part] for part in NEWS_PARTS) / 20
    order.sort(key=lambda document: -lengths[document] if lengths[document] > long else 0)
    parts: dict[str, list[int]] = {part: [] for part in sizes}
    room = dict(sizes)
    for document in order:
        length = lengths[document]
        fitting = [part for part in sizes if room[part] >= length]
        if fitting:
            part = max(fitting, key=lambda part: (room[part] / sizes[part], rng.random()))
        elif length > max(sizes["public"], sizes["private"]):
            part = "unused" if "unused" in sizes and parts["train"] else "train"
        else:
            part = max(sizes, key=lambda part: (not parts[part] and part in NEWS_PARTS, room[part]))
        parts[part].append(document)
        room[part] -= length
    for documents in parts.values():
        rng.shuffle(documents)
    return parts
