"""Makes training data from any well-written English text. In 2013, more data was the key to a good score.

python more_data.py novel.txt essays.txt    writes extra/novel.csv and extra/essays.csv

hmm.py and crf.py read whatever is in extra/. Check the task's rules first, and never use the test text itself.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

import files

# Close to the task's own tokeniser: marks inside a word stay (3,000), and n't and 's are words.
TOKEN = re.compile(
    r"(?P<mark>[,.;:?!…]+)|\w+(?=n't\b)|n't\b|'(?:s|re|ve|ll|d|m)\b"
    r"|\w+(?:(?:[-./]|'(?!(?:s|re|ve|ll|d|m)\b)|[,:](?=\d))\w+)*|--|\S",
    re.IGNORECASE,
)
PLAIN_QUOTES = str.maketrans("“”‘’", "\"\"''")


def strip(text: str) -> files.Text:
    found: files.Text = []
    for token in TOKEN.finditer(text.translate(PLAIN_QUOTES)):
        if not token["mark"]:
            found.append((token[0].lower(), files.CASE * (token[0] != token[0].lower())))
        elif found:
            found[-1] = found[-1][0], found[-1][1] | files.PUNCT
    return found


if __name__ == "__main__":
    if len(sys.argv) < 2 or not all(Path(name).is_file() for name in sys.argv[1:]):
        sys.exit(__doc__)
    for path in map(Path, sys.argv[1:]):
        data = path.read_bytes()
        try:
            text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", "replace")
        files.write_labelled(out := files.HERE / "extra" / f"{path.stem}.csv", strip(text))
        print(f"Wrote {out}")
