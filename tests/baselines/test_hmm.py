import json

import pytest
from django.core.management import CommandError

from datasets.building.builder import build
from datasets.building.options import Options
from datasets.folders import CasingData
from tests import samples
from tests.conftest import command


def run(name, dataset, out, *options):
    command("baseline", name, dataset, "--out", out, *options)
    return out.read_bytes()


def test_hmm_agrees_with_nltks(dataset, tmp_path):
    ours, reference = (run(name, dataset, tmp_path / name) for name in ("hmm", "hmm-nltk"))

    scores = json.loads(command("score", dataset / "solution.csv", tmp_path / "hmm", "--json"))
    for usage in ("Public", "Private"):
        score = scores[usage.lower()]["score"]
        assert score == pytest.approx(samples.sklearn_score(dataset, ours, usage))
        assert score == pytest.approx(samples.sklearn_score(dataset, reference, usage), abs=0.01)
        assert score > 0.2


def test_hmm_learns_what_the_words_decide(tmp_path):
    (tmp_path / "train.csv").write_text("Id,Word,Case,Punct\n" + "1,jo,1,0\n2,saw,0,0\n3,null,1,1\n4,go,0,1\n" * 5)
    (tmp_path / "test.csv").write_text("Id,Word\n11,jo\n12,unseen\n13,null\n14,go\n")

    assert run("hmm", tmp_path, tmp_path / "out") == b"Id,documents\nCase,11 13\nPunct,13 14\n"


def test_both_layouts_give_the_same_submission(tmp_path):
    (tmp_path / "news").write_text(samples.gigaword(samples.real_news(20)), encoding="utf-8")
    (tmp_path / "wiki").write_text(samples.gigaword(samples.stories(10)))
    found = []
    for layout in ("csv", "alta"):
        build([tmp_path / "news"], [tmp_path / "wiki"], tmp_path / layout, Options(1, layout), processes=1)
        (tmp_path / layout / "solution.csv").unlink()
        found.append(run("hmm", tmp_path / layout, tmp_path / "out"))

    assert found[0] == found[1]


def test_training_parts_can_be_chosen(dataset, tmp_path):
    assert CasingData.from_folder(dataset).select("train,wiki1-2") == [
        "train.csv",
        "wiki/split1.csv",
        "wiki/split2.csv",
    ]
    assert run("hmm", dataset, tmp_path / "a", "--train", "wiki") != run("hmm", dataset, tmp_path / "b")
    with pytest.raises(CommandError, match='"test" is not a training part'):
        run("hmm", dataset, tmp_path / "c", "--train", "test")
