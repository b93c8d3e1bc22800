"""How well each way of combining answers recovers a recording's gold, on its development part and the rest."""

from __future__ import annotations

import argparse
import time
import zlib
from pathlib import Path

from crowd.methods import files, recordings
from crowd.methods.schemes import Scheme
from crowd.methods.strategy import COMBINERS


def is_development(item_id: str) -> bool:
    """A quarter of the documents. An entity sentence's id is its document's, a hyphen, and its number."""
    return zlib.crc32(item_id.split("-")[0].encode()) % 4 == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path, help="with gold")
    records = recordings.read(parser.parse_args().recording.read_bytes())
    data = files.encode(records, scheme := Scheme.inferred(records), need_gold=True)
    for method in reversed(COMBINERS):
        start = time.perf_counter()
        labels = recordings.combine(files.Encoded(data.items, data.answers, {}), scheme, method)
        line = f"{method:<7}{time.perf_counter() - start:5.1f} s"
        for name, wanted in (("all", (False, True)), ("development", (True,)), ("held out", (False,))):
            places = [place for place in labels if is_development(data.items[place].id) in wanted]
            line += f"  {name} {100 * scheme.score([data.gold[p] for p in places], [labels[p] for p in places]):.2f}"
        print(line)


if __name__ == "__main__":
    main()
