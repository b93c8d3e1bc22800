import pytest

from competition import submissions
from leaderboard import similarity
from tests.conftest import browser_of, run_jobs, tool


@pytest.fixture
def send(task, entrant, submit):
    def from_new_teams(**files):
        for name, data in files.items():
            submit(task, entrant(task, name), data)

    return from_new_teams


def disguised(data, changes=3):
    header, case, punct = data.decode().splitlines()
    return f"{header}\n{case.rsplit(' ', changes)[0]}\n{punct}\n".encode()


def pairs(task):
    return [(p["first"]["team"], p["second"]["team"], p["identical"]) for p in similarity.report(task)["pairs"]]


def test_copies_are_found_even_with_a_few_labels_changed(task, send, predictions):
    one, other = predictions(), predictions()
    send(Author=one, Copier=one, Second=other, Sly=disguised(other), Honest=predictions())

    assert pairs(task) == [("Author", "Copier", True), ("Second", "Sly", False)]


def test_good_systems_that_agree_where_they_are_right_are_not_alike(task, send, predictions):
    send(One=predictions(0.01), Other=predictions(0.01))

    assert pairs(task) == []


def test_a_team_does_not_copy_itself(task, student, submit, predictions):
    submit(task, student, data := predictions()), submit(task, student, disguised(data))

    assert pairs(task) == []


def test_a_baseline_or_the_sample_is_labelled_and_not_flagged(task, send, predictions, dataset):
    submissions.add_baseline(task, "Guess", data := predictions())
    sample = (dataset / "sample_submission.csv").read_bytes()
    send(A=data, B=data, C=disguised(data), D=sample, E=sample)

    report = similarity.report(task)

    assert report["pairs"] == []
    assert [(run["team"], run["baseline"], run["share"] == 1) for run in report["like_baseline"]] == [
        *[("A", "Guess", True), ("B", "Guess", True), ("C", "Guess", False)],
        *[("D", "sample submission", True), ("E", "sample submission", True)],
    ]


@pytest.mark.parametrize(
    ("errors", "flagged"),
    [([0, 0.1], ["T0"]), ([0.01, 0.2, 0.2, 0.2, 0.2], ["T0"]), ([0.1, 0.15, 0.2, 0.2, 0.2], []), ([], [])],
)
def test_a_nearly_perfect_or_far_leading_team_is_flagged(task, send, predictions, errors, flagged):
    send(**{f"T{number}": predictions(error) for number, error in enumerate(errors)})

    assert [run["team"] for run in similarity.report(task)["too_good"]] == flagged


def test_the_admin_makes_the_report_as_a_job(task, send, predictions, organiser):
    send(Author=(data := predictions()), Copier=data)
    admin, (first, second) = browser_of(organiser), task.submissions.order_by("pk")

    admin.post(tool(task, "similarity"), {"action": "run"})
    run_jobs()

    assert (
        f"Author (run {first.pk}), then Copier (run {second.pk}): identical" in admin.get(tool(task, "similarity")).text
    )
