"""Which of a team's runs are shown, which leads, and which count for the final ranking."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache

from competition.models import Statistics, Submission, Task, Team
from competition.scoring import statistics
from competition.scoring.metrics.base import Array

FINAL_RUNS = 2


def best_first(task: Task, runs: Iterable[Submission], score: str = "public_score") -> list[Submission]:
    """At full precision; the earlier run wins a tie."""
    sign = task.scorer.sign
    return sorted(runs, key=lambda run: (-sign * getattr(run, score), run.submitted_at, run.pk))


def finals(task: Task, runs: Sequence[Submission]) -> list[Submission]:
    """Among one team's counting runs: those that it chose, or else its best public ones."""
    shown = best_first(task, (run for run in runs if run.revealed))
    # A withheld score must not steer the choice, or the choice would give it away.
    withheld = sorted((run for run in runs if not run.revealed), key=lambda run: -run.pk)
    chosen = [run for run in runs if run.final]
    return (chosen or shown + withheld)[:FINAL_RUNS]


def refresh(task: Task, team: Team, *, new: Submission | None = None) -> None:
    """Call under the task's lock after any change to the team's runs. `new` says that one was merely added."""
    runs = list(team.submissions.defer("figures", "notes").in_time_order())
    _replay_ladder(task, runs, settled=len(runs) - 1 if new and runs[-1].pk == new.pk else 0)
    counting = [run for run in runs if not run.hidden and not run.late]
    team.best = next(iter(best_first(task, (run for run in counting if run.revealed))), None)
    team.runs = len(counting)
    team.last_run_at = counting[-1].submitted_at if counting else None
    team.save(update_fields=["best", "runs", "last_run_at"])


def refresh_all(task: Task) -> None:
    for team in task.teams.all():
        refresh(task, team)


def _replay_ladder(task: Task, runs: list[Submission], settled: int) -> None:
    @cache
    def replicates(run: Submission) -> Array:
        rows = Statistics.objects.filter(submission=run, partition="public")
        return statistics.unpack_replicates(rows.values_list("replicates", flat=True).get())

    leaders: dict[bool, Submission] = {}  # for counting runs and for late ones, which never unseat those that count
    for place, run in enumerate(runs):
        leader = leaders.get(run.late) or leaders.get(False)
        if place >= settled:
            revealed = not task.ladder or (
                not run.hidden
                and (
                    leader is None
                    or statistics.beats(
                        replicates(run), replicates(leader), run.public_score - leader.public_score, task.scorer
                    )
                )
            )
            if revealed != run.revealed:
                run.revealed = revealed
                run.save(update_fields=["revealed"])
        if run.revealed and not run.hidden:
            leaders[run.late] = run
