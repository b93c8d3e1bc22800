"""Forming and changing teams. Runs stay with the team that made them."""

from __future__ import annotations

from django.utils import timezone

from competition import quota, schedule, standings, team_names
from competition.locking import changing
from competition.models import MergeProposal, Participant, Task, Team
from competition.models.teams import new_invitation
from competition.visibility import Viewer
from sharedtask.errors import Forbidden, NotFound, Refusal
from sharedtask.models import User


def new_team(task: Task, name: str, roster_key: str = "") -> Team:
    """Call under the task's lock, as `move` too."""
    return task.teams.create(
        **team_names.checked(task, name), pseudonym=team_names.pseudonym(task), roster_key=roster_key
    )


def move(task: Task, member: Participant, team: Team | None) -> None:
    now, former = timezone.now(), member.team
    quota.carry(task, member, now)
    member.team, member.joined_at = team, now
    member.save(update_fields=["team", "joined_at"])
    if former is None:
        return
    former.invitation = new_invitation()  # or whoever was removed could walk back in
    former.save(update_fields=["invitation"])
    if not former.members.exists():
        MergeProposal.objects.filter(proposer=former).delete()
        former.offers.all().delete()
        if not former.submissions.exists() and not former.deliverables.exists():
            former.delete()


def _participant(task: Task, user: User) -> Participant:
    member = Viewer(task, user).participant
    if member is None:
        raise Forbidden("You have not entered this task. Enter it on the task's page.")
    if member.team and member.team.disqualified:
        raise Forbidden("Your team is disqualified. Ask the organisers.")
    return member


def _team(task: Task, user: User) -> Team:
    return _participant(task, user).team or Viewer(task, user).require_team()


def create(task: Task, user: User, name: str) -> Team:
    with changing(task) as task:
        member = _participant(task, user)
        if member.team:
            raise Refusal("You are in a team already. Leave it first.")
        if not task.late_submissions:
            schedule.check_not_over(task, None, timezone.now())
        move(task, member, team := new_team(task, name))
        return team


def invited(task: Task, invitation: str) -> Team:
    team = task.teams.filter(invitation=invitation, disqualified=False).first()
    if team is None or not team.members.exists():
        raise NotFound("This invitation no longer works. Ask the team for a new link.")
    return team


def is_established(team: Team) -> bool:
    """Whether it has anything to bring along, so that joining another takes a merge."""
    return team.submissions.exists() or team.members.count() > 1


def join(task: Task, user: User, invitation: str) -> Team:
    with changing(task) as task:
        member, team = _participant(task, user), invited(task, invitation)
        if member.team == team:
            return team
        schedule.check_teams_may_change(task, timezone.now())
        if member.team and is_established(member.team):
            raise Refusal("You are in a team already. Propose a merge, or leave your team first.")
        if team.members.count() >= task.team_size:
            raise Refusal(f"That team is full: the most is {task.team_size}.")
        move(task, member, team)
        return team


def rename(task: Task, user: User, name: str) -> None:
    with changing(task) as task:
        team = _team(task, user)
        schedule.check_not_over(task, team, timezone.now())
        Team.objects.filter(pk=team.pk).update(**team_names.checked(task, name, team))


def renew_invitation(task: Task, user: User) -> None:
    with changing(task) as task:
        Team.objects.filter(pk=_team(task, user).pk).update(invitation=new_invitation())


def leave(task: Task, user: User) -> None:
    with changing(task) as task:
        schedule.check_teams_may_change(task, timezone.now())
        move(task, _participant(task, user), None)


def remove(task: Task, user: User, member_id: int) -> None:
    with changing(task) as task:
        schedule.check_teams_may_change(task, timezone.now())
        leader, *others = _team(task, user).members.all()
        if leader.user_id != user.pk:
            raise Forbidden("Only the member who joined first may remove another.")
        if not (member := next((other for other in others if other.pk == member_id), None)):
            raise Refusal("That person is not in your team.")
        move(task, member, None)


def _check_merge(task: Task, one: Team, other: Team) -> None:
    now = timezone.now()
    schedule.check_teams_may_change(task, now)
    if one == other or one.disqualified or other.disqualified:
        raise Refusal("These two teams cannot merge.")
    if (people := one.members.count() + other.members.count()) > task.team_size:
        raise Refusal(f"Together you are {people} people, but a team may have {task.team_size}.")
    runs = sum(team.submissions.count() - team.extra_runs.count() for team in (one, other))
    if runs > (most := quota.most_runs_so_far(task, now)):
        raise Refusal(
            f"Together you have made {runs} runs, but one team could have made only {most} so far. Try later."
        )


def propose_merge(task: Task, user: User, invitation: str) -> None:
    with changing(task) as task:
        proposer, target = _team(task, user), invited(task, invitation)
        _check_merge(task, proposer, target)
        MergeProposal.objects.filter(proposer=proposer).delete()  # a new id, so that no stale consent fits it
        MergeProposal.objects.create(proposer=proposer, target=target)


def drop_proposal(task: Task, user: User, proposal_id: int) -> None:
    with changing(task) as task:
        team = _team(task, user)
        (team.offers.all() | MergeProposal.objects.filter(proposer=team)).filter(pk=proposal_id).delete()


def accept_merge(task: Task, user: User, proposal_id: int) -> None:
    """The team that accepts keeps its name, and gains the other's people and runs."""
    with changing(task) as task:
        team = _team(task, user)
        if not (proposal := team.offers.filter(pk=proposal_id).first()):
            raise Refusal("That proposal was withdrawn.")
        other = proposal.proposer
        _check_merge(task, team, other)
        other.members.update(team=team, joined_at=timezone.now())
        for belongings in (other.submissions, other.extra_runs, other.deliverables):
            belongings.update(team=team)
        if team.submissions.filter(final=True).count() > standings.FINAL_RUNS:
            team.submissions.update(final=False)
        team.outside_data = "\n\n".join(filter(None, [team.outside_data, other.outside_data]))
        team.extended_until = max(filter(None, [team.extended_until, other.extended_until]), default=None)
        team.save(update_fields=["outside_data", "extended_until"])
        other.delete()
        standings.refresh(task, team)
