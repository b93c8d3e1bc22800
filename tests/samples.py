"""Text and files that the tests make."""

import csv
import io
import random
from pathlib import Path

from datasets import demo

PASSWORD = "a long enough phrase"
TOWNS = ["Hobart", "Perth", "Darwin", "Cairns", "Albury", "Broome", "Mackay", "Orange"]
PEOPLE = ["Nguyen", "Okafor", "Silva", "Tanaka", "Murphy", "Haddad", "Kovac", "Singh"]
THINGS = ("bridge library harbour market school railway museum garden clinic stadium reservoir tunnel").split()
VERBS = ["opened", "closed", "inspected", "praised", "funded", "delayed", "painted", "measured", "visited", "repaired"]


def sentence(rng):
    def thing():
        return f"{rng.choice(['old', 'new', 'small', 'northern', 'disputed'])} {rng.choice(THINGS)}"

    who, where = rng.choice(PEOPLE), rng.choice(TOWNS)
    crowd = f"{rng.randint(2, 900)} people {rng.choice(VERBS)} a {thing()}"
    return f"In {where}, {who} {rng.choice(VERBS)} the {thing()} and {crowd}."


def stories(count, seed=0, sentences=4):
    rng = random.Random(seed)
    return [" ".join(sentence(rng) for _ in range(sentences)) for _ in range(count)]


def gigaword(texts, kind="story"):
    return "".join(
        f'<DOC id="TST_ENG_{number}" type="{kind}" >\n<HEADLINE>\nBig Headline\n</HEADLINE>\n'
        f"<DATELINE>\nDATELINETOWN\n</DATELINE>\n<TEXT>\n<P>\n{text}\n</P>\n</TEXT>\n</DOC>\n"
        for number, text in enumerate(texts)
    )


def real_news(count=None):
    """ABC stories that gensim's wheel ships."""
    return demo.corpora()[0].read_text(encoding="utf-8", errors="replace").splitlines()[:count]


def rows(source):
    text = source.read_text(encoding="utf-8") if isinstance(source, Path) else source
    return list(csv.DictReader(io.StringIO(text.decode() if isinstance(text, bytes) else text)))


def id_lists(case, punct):
    return f"Id,documents\nCase,{' '.join(map(str, case))}\nPunct,{' '.join(map(str, punct))}\n".encode()


def noisy(dataset, error, seed=0):
    """The solution with this share of its labels flipped, as a submission."""
    rng = random.Random(seed)
    solution = rows(dataset / "solution.csv")
    return id_lists(
        *(
            [row["Id"] for row in solution if (row[label] == "1") != (rng.random() < error)]
            for label in ("Case", "Punct")
        )
    )


def sklearn_score(dataset, submission, usage):
    """Macro F1 by a route that shares no code with the scorer."""
    from sklearn.metrics import f1_score

    listed = {line.split(",")[0]: set(line.split(",")[1].split()) for line in submission.decode().splitlines()[1:]}
    part = [row for row in rows(dataset / "solution.csv") if row["Usage"] == usage]
    truth = [[int(row[label]) for label in ("Case", "Punct")] for row in part]
    found = [[int(row["Id"] in listed[label]) for label in ("Case", "Punct")] for row in part]
    return f1_score(truth, found, average="macro", zero_division=0)
