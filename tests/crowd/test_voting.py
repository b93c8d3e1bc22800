import numpy as np
import pytest

from crowd.methods import voting
from crowd.methods.items import Item
from crowd.methods.schemes import Scheme
from crowd.methods.strategy import Strategy, decide
from sharedtask.errors import Refusal

NAMES = Scheme("entities", ("PER", "LOC"))
TWO, THREE = Scheme("classes", ("neg", "pos")), Scheme("classes", ("a", "b", "c"))


def codes(scheme, text):
    return np.array([scheme.labels.index(label) for label in text.split()])


def decided(scheme, *answers, trusted=(), last=False, **strategy):
    given = {f"w{n}": codes(scheme, answer) for n, answer in enumerate(answers)}
    decision = decide(given, scheme, Strategy.preset(scheme, **{"combine": "vote", **strategy}), trusted, last=last)
    pieces = [(start, " ".join(scheme.labels[code] for code in piece)) for start, piece in decision.pieces]
    return decision.state, decision.wanted, pieces


def test_one_answer_is_tentative_and_two_that_agree_are_accepted():
    assert decided(NAMES) == ("open", 2, [])
    assert decided(NAMES, "B-PER O") == ("open", 2, [(0, "B-PER O")])
    assert decided(NAMES, "B-PER O", "B-PER O") == ("accepted", 2, [(0, "B-PER O")])


def test_a_tie_on_one_token_asks_for_another_vote_and_leans_to_the_first_answer():
    assert decided(NAMES, "B-PER O", "B-LOC O") == ("open", 3, [(0, "B-PER O")])
    assert decided(NAMES, "B-LOC O", "B-PER O") == ("open", 3, [(0, "B-LOC O")])


def test_the_majority_is_per_token_so_no_two_answers_need_be_alike():
    assert decided(NAMES, "B-PER O O", "B-PER O B-LOC", "O O B-LOC") == ("accepted", 3, [(0, "B-PER O B-LOC")])


def test_exactly_half_is_not_above_alpha():
    assert decided(THREE, "a", "b", "c", "a")[:2] == ("open", 5)
    assert decided(THREE, "a", "b", "c", "a", "a") == ("accepted", 5, [(0, "a")])
    assert decided(THREE, "a", "b", "c", "a", "b") == ("discarded", 5, [])


def test_a_tie_is_never_accepted_however_low_alpha_is():
    assert decided(THREE, "a", "b", alpha=0.1)[0] == "open"
    assert decided(TWO, "neg", "pos", alpha=0.5)[0] == "open"


def test_two_classes_need_at_least_three_quarters_within_four_votes():
    assert decided(TWO, "pos", "neg", "pos")[:2] == ("open", 4)
    assert decided(TWO, "pos", "neg", "pos", "pos") == ("accepted", 4, [(0, "pos")])
    assert decided(TWO, "pos", "neg", "pos", "neg") == ("discarded", 4, [])


def test_fragments_are_the_agreed_runs_of_a_discarded_sentence():
    answers = ["O B-PER O B-LOC O", "O B-LOC O B-LOC B-PER", "O O O B-LOC B-LOC"]
    assert decided(NAMES, *answers, max_votes=3, fragments=True) == ("discarded", 3, [(0, "O"), (2, "O B-LOC")])
    assert decided(NAMES, *answers, max_votes=3) == ("discarded", 3, [])
    assert decided(NAMES, "B-PER", "O", max_votes=2, fragments=True) == ("discarded", 2, [])


def test_votes_and_fragments_come_out_as_valid_bio():
    assert (
        decided(NAMES, "B-PER I-PER O", "O B-PER I-PER", "O O O", "B-PER I-PER I-PER", last=True, fragments=True)[2]
        == []
    )
    result = voting.Tally(codes(NAMES, "B-PER I-PER I-PER"), np.array([False, True, True]))
    assert [(start, piece.tolist()) for start, piece in voting.fragments(result, NAMES)] == [(1, [1, 2])]
    assert (
        NAMES.decode(NAMES.repaired(codes(NAMES, "I-PER I-PER I-LOC O I-LOC"))) == "B-PER I-PER B-LOC O B-LOC".split()
    )


def test_an_item_whose_answers_ran_out_is_settled_on_those_it_has():
    assert decided(NAMES, "B-PER O", last=True) == ("accepted", 1, [(0, "B-PER O")])
    assert decided(NAMES, "B-PER O", "O O", last=True, fragments=True) == ("discarded", 2, [(1, "O")])


def test_single_annotation_and_a_trusted_worker_need_no_vote():
    assert decided(NAMES, "B-PER O", combine="single") == ("accepted", 1, [(0, "B-PER O")])
    assert decided(NAMES, "O O", "B-PER O", trusted={"w1"}) == ("accepted", 2, [(0, "B-PER O")])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["O"], "each of the 2 tokens, but there are 1"),
        ("O O", "as a list"),
        ([None, "O"], 'Token 1, "Ana", has no label'),
        (["O", "B-ORG"], 'Token 2, "ran", has the label "B-ORG"'),
        (["O", ["O"]], "Token 2"),
    ],
)
def test_an_incomplete_answer_is_refused_with_the_reason(labels, message):
    with pytest.raises(Refusal, match=message):
        NAMES.encode(Item("1", ["Ana", "ran"]), labels)
