"""A live campaign on a real server on loopback, with simulated workers who give a recording's answers.

It measures the wait for the next item with a pool of 100,000, and staleness at the paper's pace. A whole campaign at
that pace takes 80 minutes, so staleness is sampled: the campaign is brought to several sizes, and at each runs live.
"""

from __future__ import annotations

import argparse
import gzip
import json
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.timing import percentiles
from tests.live import Site, eventually

WORKERS, MEDIAN_SECONDS = 20, 17


def work(site: Site, token: str, slug: str, answers: dict[str, Any], pace: float, seconds: float) -> list[float]:
    """Returns how long each request for an item took."""
    until, waits, used = time.monotonic() + seconds, [], Counter[str]()

    def one(number: int) -> None:
        rng = random.Random(number)
        time.sleep(rng.uniform(0, pace))
        while (start := time.monotonic()) < until:
            offer = site.api(f"campaigns/{slug}/next/", token, "POST", json={"worker": f"live{number}"})
            waits.append(time.monotonic() - start)
            if offer.status_code != 200:
                return
            time.sleep(max(0, min(rng.lognormvariate(0, 0.5) * pace, until + pace / 4 - time.monotonic())))
            given = answers[(item := offer.json()["item"]).partition("/")[0]]
            used[item] += 1
            body = {"lease": offer.json()["lease"], "labels": given[used[item] % len(given)]}
            site.api(f"campaigns/{slug}/answers/", token, "POST", json=body).raise_for_status()

    with ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(one, range(WORKERS)))
    return waits


def main(site: Site) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path, help="entity answers, as gzipped JSON Lines")
    parser.add_argument("--sizes", type=int, nargs="*", default=[700, 2200, 3600, 5100])
    parser.add_argument("--pool", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=50)
    args = parser.parse_args()
    (recording := site.folder / "recording").write_bytes(gzip.decompress(args.recording.read_bytes()))
    lines = [json.loads(line) for line in recording.read_text().splitlines()]
    answers = {line["id"]: list(line["answers"].values()) for line in lines}
    site.run("add_organiser", "organiser@example.edu")
    token = site.run("issue_token", "organiser@example.edu").split()[-1]

    def campaign(slug: str, size: int) -> None:
        items = (
            {"id": f"{line['id']}/{n}", "tokens": line["tokens"]}
            for n in range(size)
            for line in [lines[n % len(lines)]]
        )
        (site.folder / slug).write_text("".join(json.dumps(item) + "\n" for item in items))
        # No blocking: a simulated worker gives many people's answers, and all twenty should keep working.
        site.run("create_campaign", slug, "--kind", "entities", "--items", site.folder / slug, "--block-below", 0)

    def settle(slug: str) -> int:
        state = f"SELECT generation FROM crowd_campaign WHERE slug = '{slug}' AND learned = received AND generation > 0"
        eventually(lambda: not site.query("SELECT id FROM sharedtask_job WHERE state IN ('queued', 'running')"), 300)
        return eventually(lambda: site.query(state), 300)[0][0]

    campaign("real", len(lines))
    means = []
    for size in args.sizes:
        site.python(f"from benchmarks.populating import *; add_answers('real', '{recording}', {size})")
        site.start()
        settle("real")
        last = site.query("SELECT MAX(id) FROM crowd_lease")[0][0]
        work(site, token, "real", answers, MEDIAN_SECONDS, args.seconds)
        # A worker's first item comes before the others have answered any, so it is left out.
        stale = [row[0] for row in site.query(f"SELECT staleness FROM crowd_lease WHERE id > {last + WORKERS}")]
        means.append(mean(stale))
        print(
            f"After {size:,} answers: mean staleness {means[-1]:.1f}, most {max(stale)}, over {len(stale)} items",
            flush=True,
        )
        site.stop()
    if means:
        print(f"Mean staleness over the campaign: {mean(means):.1f}")
    if args.pool:
        campaign("large", args.pool)
        site.start()
        work(site, token, "large", answers, 0.5, 3)
        before = settle("large")
        waits = work(site, token, "large", answers, 2, args.seconds)
        rounds = site.query("SELECT generation FROM crowd_campaign WHERE slug = 'large'")[0][0] - before
        print(f"Pool of {args.pool:,}, {len(waits)} items during {rounds} retrainings: {percentiles(waits)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, Site(Path(directory)) as own_site:
        main(own_site)
