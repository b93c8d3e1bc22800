"""The leaderboard's cost, an upload's latency, and the last minute before a deadline, on a real server on loopback.

With TEST_DATABASE_URL set, the site is made on that PostgreSQL server.
"""

from __future__ import annotations

import argparse
import http.client
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.timing import Synthetic, percentiles
from tests.live import Site

BOARD = "/api/v1/tasks/big/leaderboard/"
UPLOADERS, VIEWERS, POLL_SECONDS, MINUTE = 500, 1000, 10, 60


def get(connection: http.client.HTTPConnection, path: str, **headers: str) -> http.client.HTTPResponse:
    connection.request("GET", path, headers={"Accept-Encoding": "gzip", **headers})
    (reply := connection.getresponse()).read()
    return reply


def connect(site: Site) -> http.client.HTTPConnection:
    return http.client.HTTPConnection("127.0.0.1", site.port, timeout=120)


def throughput(site: Site, path: str, seconds: float = 4) -> float:
    def hammer(_: int) -> int:
        connection, until, count = connect(site), time.monotonic() + seconds, 0
        while time.monotonic() < until:
            count += get(connection, path).status == 200
        return count

    with ThreadPoolExecutor(4) as pool:
        return sum(pool.map(hammer, range(4))) / seconds


def last_minute(site: Site, tokens: list[str], files: list[bytes]) -> None:
    """Every team uploads once, and every tenth sends three files at once.

    Half the viewers use the page, half the API.
    """
    rng, start = random.Random(0), time.time() + 6
    closes = datetime.fromtimestamp(start + MINUTE, UTC).isoformat()
    site.python(f"from competition.models import Task; Task.objects.update(closes_at='{closes}')")
    before = site.query("SELECT MAX(id) FROM competition_submission")[0][0]
    events = [(rng.uniform(0, POLL_SECONDS), "view", viewer, 0) for viewer in range(VIEWERS)]
    events = [(at + turn, "view", who, 0) for at, _, who, _ in events for turn in range(0, MINUTE, POLL_SECONDS)]
    for team in range(UPLOADERS):
        at = MINUTE * rng.random() ** 0.7  # thicker towards the end
        events += [(at, "upload", team, (team + n) % len(files)) for n in range(3 if team % 10 == 0 else 1)]

    def act(at: float, kind: str, who: int, file: int) -> tuple[str, object, float]:
        try:
            if kind == "upload":
                status = site.submit("big", tokens[who], files[file]).status_code
            else:
                status = get(connection := connect(site), BOARD if who % 2 else "/tasks/big/leaderboard/?seen=0").status
                connection.close()
        except OSError as error:
            return kind, type(error).__name__, 0
        return kind, status, time.time() - start - at

    with ThreadPoolExecutor(400) as pool:
        futures = []
        for event in sorted(events):
            time.sleep(max(0, start + event[0] - time.time()))
            futures.append(pool.submit(act, *event))
    outcomes = [future.result() for future in futures]
    for kind in ("upload", "view"):
        own = [outcome for outcome in outcomes if outcome[0] == kind]
        print(
            f"Last minute, {kind}s: {dict(Counter(status for _, status, _ in own))}; "
            f"{percentiles([t for *_, t in own])}"
        )
    stored = [
        row[0]
        for row in site.query(f"SELECT COUNT(*) FROM competition_submission WHERE id > {before} GROUP BY team_id")
    ]
    print(
        f"Stored: {sum(stored)} runs of {len(stored)} teams, at most {max(stored)} each (due: 550 runs, and 50 refused)"
    )


def main(site: Site) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teams", type=int, default=1000)
    parser.add_argument("--no-last-minute", action="store_true")
    args, made = parser.parse_args(), Synthetic()
    (folder := site.folder / "dataset").mkdir()
    (folder / "solution.csv").write_bytes(made.solution())
    site.run("create_task", "big", "--dataset", folder)
    tokens = site.python(
        f"from benchmarks.populating import *; add_teams('big', {args.teams}, {UPLOADERS + 100})"
    ).split()
    print(site.python("from benchmarks.populating import *; cost_of_board('big')"))
    site.start()
    files, times = [made.submission() for _ in range(60)], []
    for number, token in enumerate(tokens[UPLOADERS:]):
        start = time.perf_counter()
        site.submit("big", token, files[number % 60]).raise_for_status()
        times.append(time.perf_counter() - start)
    print(f"Upload to score, 130,000 tokens, from a cold start: {percentiles(times)}")
    time.sleep(6)  # until the board's analysis is done
    health, board = (throughput(site, path) for path in ("/healthz", BOARD))
    unchanged = get(connect(site), BOARD, **{"If-None-Match": get(connect(site), BOARD).headers["ETag"]}).status
    print(
        f"Requests a second: /healthz {health:.0f}, board {board:.0f} ({board / health:.0%}); unchanged gives "
        f"{unchanged}",
        flush=True,
    )
    if not args.no_last_minute:
        last_minute(site, tokens, files)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, Site(Path(directory)) as own_site:
        main(own_site)
