import gzip
import hashlib
import json
import random
from collections import Counter

import pytest
from django.core.management import CommandError

from datasets.building import spool
from datasets.building.builder import build
from datasets.building.options import Options
from datasets.building.splitting import deal
from datasets.building.writing import Writer
from datasets.folders import CasingData
from datasets.stripping import strip
from sharedtask.errors import BadFile, Refusal
from tests import samples
from tests.conftest import command

PARTS = ("train", "public", "private")


def story(rng, sentences=3):
    """Twelve words a sentence, too random for two stories to share five in a row."""
    words = ["".join(rng.choices("bdfklmprst", k=7)) for _ in range(12 * sentences)]
    return " ".join(" ".join(words[start : start + 12]).capitalize() + "." for start in range(0, len(words), 12))


def stories(count, seed=0, sentences=3):
    rng = random.Random(seed)
    return [story(rng, sentences) for _ in range(count)]


NEWS, WIKI = stories(30), stories(40, seed=1)


@pytest.fixture
def make(tmp_path):
    def built(news=NEWS, wiki=(), name="out", processes=1, **options):
        paths = []
        for kind, texts in (("news", news), ("wiki", wiki)):
            (tmp_path / kind).write_text(samples.gigaword(texts), encoding="utf-8")
            paths.append([tmp_path / kind] if texts else [])
        return tmp_path / name, build(*paths, tmp_path / name, Options(**{"seed": 1, **options}), processes=processes)

    return built


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def sizes(manifest):
    return [manifest["counts"][part]["words"] for part in (*PARTS, "wiki")]


def words(path):
    return [row["Word"] for row in samples.rows(path)]


def test_the_files_and_their_manifest(make):
    folder, manifest = make(wiki=WIKI)

    files = contents(folder)
    assert json.loads(files.pop("manifest.json")) == json.loads(json.dumps(manifest))
    assert {name: data.split(b"\n")[0] for name, data in files.items()} == {
        "train.csv": b"Id,Word,Case,Punct",
        "test.csv": b"Id,Word",
        "solution.csv": b"Id,Case,Punct,Usage,Document",
        "sample_submission.csv": b"Id,documents",
        **{f"wiki/split{number}.csv": b"Id,Word,Case,Punct" for number in range(18)},
    }
    assert manifest["checksums"] == {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    assert manifest["counts"]["public"] == {"documents": 10, "words": 360, "case": 30, "punct": 30}
    assert sizes(manifest) == [360, 360, 360, 1440]
    for name in ("train.csv", "test.csv", "solution.csv", "wiki/split17.csv"):
        ids = [int(row["Id"]) for row in samples.rows(files[name])]
        assert ids == list(range(1, len(ids) + 1))


def test_each_story_is_whole_in_one_part_with_its_own_labels(make):
    folder, _ = make()

    solution = samples.rows(folder / "solution.csv")
    rows = samples.rows(folder / "train.csv")
    rows += [{**row, "Word": word} for row, word in zip(solution, words(folder / "test.csv"), strict=True)]
    labelled = [(row["Word"], int(row["Case"]) + 2 * int(row["Punct"])) for row in rows]
    assert sorted(labelled[start : start + 36] for start in range(0, len(rows), 36)) == sorted(
        list(zip(text.words, text.classes, strict=True)) for text in map(strip, NEWS)
    )
    documents = Counter((row["Document"], row["Usage"]) for row in solution)
    assert list(documents.values()) == [36] * 20
    usage = [usage for _, usage in documents]
    assert usage not in (sorted(usage), sorted(usage, reverse=True))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"shares": (3, 1, 1)}, [648, 216, 216, 1440]),
        ({"public_words": 72, "private_words": 144}, [864, 72, 144, 1440]),
        ({"train_words": 36, "public_words": 72, "private_words": 108, "wiki_words": 360}, [36, 72, 108, 360]),
    ],
)
def test_sizes_and_shares(make, options, expected):
    assert sizes(make(wiki=WIKI, **options)[1]) == expected


@pytest.mark.parametrize("seed", range(5))
def test_parts_are_balanced_when_some_documents_are_very_long(seed):
    lengths = dict(enumerate([100] * 300 + [18_000, 9000, 3000]))

    parts = deal(lengths, dict.fromkeys(PARTS, 20_000), random.Random(seed))

    assert [sum(lengths[document] for document in parts[part]) for part in PARTS] == [20_000] * 3


def test_a_document_larger_than_a_partition_goes_to_train_with_a_warning(make):
    _, manifest = make([*NEWS, *stories(1, seed=2, sentences=90)])

    assert sizes(manifest) == [1080, 540, 540, 0]
    assert "The train part has 1,080 words where 720 were wanted." in manifest["warnings"]


def test_duplicates_and_resent_stories_are_kept_once(make):
    news = stories(30, sentences=10)
    resent = [text.replace(text.split()[50], "changed") + " More follows." for text in news[:10]]

    _, manifest = make(news + resent + news[10:15])

    assert manifest["skipped"] == {"duplicate or near-duplicate documents": 15}
    assert sizes(manifest) == [1200, 1200, 1200, 0]


def test_no_training_file_shares_a_sentence_with_the_test_set(make):
    news = stories(30, sentences=10)
    quoting = [f"{own} {text.split('. ')[4]}." for own, text in zip(stories(30, 3, 10), news, strict=True)]

    folder, manifest = make(news, quoting, wiki_files=1)

    assert manifest["skipped"] == {"training paragraphs that overlap the test set": 20}
    assert not set(words(folder / "test.csv")) & {*words(folder / "train.csv"), *words(folder / "wiki/split0.csv")}


def test_text_that_cannot_be_gold_is_skipped_and_counted(make):
    unfit = ["", "all in lower case.", "ALL IN CAPITALS.", "No marks at all", "A Heading, Alone", "Won 1-0, 2-1, 3-2."]

    _, manifest = make(NEWS + unfit)

    assert sizes(manifest) == [360, 360, 360, 0]
    assert manifest["skipped"] == {
        "empty documents": 1,
        "documents with no capitals, or nothing but capitals": 2,
        "documents with no punctuation": 1,
        "paragraphs that are not prose (headings, lists, tables)": 2,
    }


def test_the_same_seed_gives_the_same_bytes_on_any_number_of_processes(make, monkeypatch):
    first = contents(make(wiki=WIKI)[0])
    monkeypatch.setattr(spool, "BATCH_CHARACTERS", 2000)  # enough batches to start the pool

    assert contents(make(NEWS, WIKI, "again", processes=2)[0]) == first
    assert contents(make(NEWS, WIKI, "other", seed=2)[0])["test.csv"] != first["test.csv"]


def test_wikipedia_alone_supplies_every_part(make):
    folder, manifest = make([], stories(75), wiki_files=4)

    assert sizes(manifest) == [360, 360, 360, 1620]
    assert len(list((folder / "wiki").iterdir())) == 4
    assert manifest["warnings"][0].startswith("The test text comes from Wikipedia")


def test_a_failed_build_leaves_nothing(make, tmp_path, monkeypatch):
    (tmp_path / "news").write_bytes(gzip.compress(samples.gigaword(NEWS).encode())[:-100])
    with pytest.raises(BadFile, match="news is cut short"):
        build([tmp_path / "news"], [], tmp_path / "out", Options())
    with pytest.raises(BadFile, match="The corpus has 2 usable documents"):
        make(NEWS[:2])
    with pytest.raises(Refusal, match="add up to 5,000 words, but the corpus has 1,080"):
        make(train_words=5000)
    monkeypatch.setattr(Writer, "wiki", lambda *arguments: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        make(wiki=WIKI)

    assert sorted(path.name for path in tmp_path.iterdir()) == ["news", "wiki"]


def test_a_folder_in_use_is_never_overwritten(make):
    before = contents(folder := make()[0])

    with pytest.raises(Refusal, match="already exists"):
        make(seed=2)

    assert contents(folder) == before


def test_the_alta_layout_holds_the_same_text(make):
    news = [f'"Null," none said, nan of 3,000. {text}' for text in stories(30, sentences=5)]
    ours, alta = make(news, WIKI, wiki_files=2)[0], make(news, WIKI, "alta", wiki_files=2, layout="alta")[0]

    files = contents(alta)
    assert files["solution.csv"] == (ours / "solution.csv").read_bytes()
    assert files["casepunct/train.csv"].startswith(b'ID LABEL WORD\n1 FF "\n2 TT null\n3 FF "\n4 FF none\n5 FT said\n')
    assert files["casepunct/testdata.csv"].startswith(b'ID WORD\n1 "\n2 null\n')
    assert files["wikidata/train/split1.txt"].startswith(b"CAP PUNCT TOKEN\nTrue False ")
    assert files["wikidata/train/split1.txt"].count(b"\n\n") == 20
    one, other = CasingData.from_folder(ours), CasingData.from_folder(alta)
    assert one.test() == other.test()
    assert one.test()[1][:8] == ['"', "null", '"', "none", "said", "nan", "of", "3,000"]
    assert [one.training(name) for name in one.select()] == [other.training(name) for name in other.select()]


def test_the_command_records_the_seed_that_it_draws(tmp_path):
    (tmp_path / "news").write_text(samples.gigaword([*NEWS, NEWS[0]]))
    arguments = "build_dataset", "--news", tmp_path / "news", "--shares", "3,1,1", "--out"

    lines = command(*arguments, tmp_path / "a").splitlines()
    seed = json.loads((tmp_path / "a/manifest.json").read_text())["seed"]
    command(*arguments, tmp_path / "b", "--seed", seed)

    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert lines[3].split() == ["train", "18", "648", "8.3%", "8.3%"]
    assert lines[7] == "Skipped: 1 duplicate or near-duplicate documents"
    assert lines[8].startswith(f"Seed: {seed} ")
    assert lines[9].startswith("Warning: Published text can be looked up")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Give some text"),
        ("--news absent", "There is no file or folder absent"),
        ("--shares 1,1", "three positive shares"),
        ("--shares a,b,c", "three numbers"),
        ("--wiki-files 0", "1 or more"),
        ("--processes 0", "1 or more"),
    ],
)
def test_the_command_refuses_plainly(tmp_path, arguments, message):
    with pytest.raises(CommandError, match=message):
        command("build_dataset", "--out", tmp_path / "out", *arguments.split())
