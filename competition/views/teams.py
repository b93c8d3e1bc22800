from __future__ import annotations

from collections.abc import Callable

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from competition import deliverables, entry, teams, visibility
from competition.models import Deliverable, MergeProposal
from competition.views.base import page, task_view
from competition.views.tasks import EntryForm
from competition.visibility import Viewer
from sharedtask import blobs, site
from sharedtask.forms import bound, refusals_on, reported
from sharedtask.views import number, person


@task_view()
def team(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    task, user, own = viewer.task, person(request), viewer.team
    if not viewer.participant:
        return redirect("enter", task.slug)
    name, pk = request.POST.get("name", ""), number(request.POST.get("id"))
    actions: dict[str, tuple[Callable[[], object], str]] = {
        "create": (lambda: teams.create(task, user, name), "Your team is formed."),
        "rename": (lambda: teams.rename(task, user, name), "Your team is renamed."),
        "renew": (lambda: teams.renew_invitation(task, user), "The old link no longer works."),
        "leave": (lambda: teams.leave(task, user), "You have left the team. Its runs stay with it."),
        "remove": (lambda: teams.remove(task, user, pk), "They are out of the team, and the invitation link is new."),
        "merge": (lambda: teams.accept_merge(task, user, pk), "The teams are merged."),
        "drop": (lambda: teams.drop_proposal(task, user, pk), "The proposal is dropped."),
    }
    if chosen := actions.get(request.POST.get("action", "")):
        with reported(request, chosen[1]):
            chosen[0]()
        return redirect("team", task.slug)
    if own is None:
        return page(request, viewer, "competition/no_team.html")
    proposal, offers = MergeProposal.objects.filter(proposer=own).first(), own.offers.select_related("proposer")
    return page(
        request,
        viewer,
        "competition/team.html",
        team=own,
        members=own.members.select_related("user"),
        invitation=site.absolute(reverse("join", args=[task.slug, own.invitation]), request),
        offers=[(offer.pk, visibility.team_name(task, offer.proposer)) for offer in offers],
        proposal=proposal and (proposal.pk, visibility.team_name(task, proposal.target)),
    )


@task_view()
def join(request: HttpRequest, viewer: Viewer, invitation: str) -> HttpResponse:
    task, user = viewer.task, person(request)
    target = teams.invited(task, invitation)
    if viewer.team == target:
        return redirect("team", task.slug)
    merging = viewer.team is not None and teams.is_established(viewer.team)
    form = bound(EntryForm, request, viewer=viewer, invited=True)
    if form.is_valid():
        with refusals_on(form):
            entry.enter(task, user, code=form.cleaned_data.get("code", ""), invitation="" if merging else invitation)
            if merging:
                teams.propose_merge(task, user, invitation)
            messages.success(request, "The merge is proposed." if merging else "You have joined the team.")
            return redirect("team", task.slug)
    context = {"form": form, "inviter": visibility.team_name(task, target), "merging": merging}
    obstacle = None if viewer.participant else entry.obstacle(task, user)
    return page(request, viewer, "competition/enter.html", 200, obstacle=obstacle, **context)


class HandInForm(forms.Form):
    code = forms.FileField(required=False, help_text="One file, such as a zip. It is stored and never run.")
    report = forms.FileField(required=False)
    outside_data = forms.CharField(
        widget=forms.Textarea({"rows": 4}),
        max_length=5000,
        help_text='Name any data or pretrained model that you used besides the task\'s own, or write "none".',
    )


@task_view()
def hand_in(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    own = viewer.require_team()
    if not viewer.task.asks_for_report:
        raise Http404
    form = bound(HandInForm, request, initial={"outside_data": own.outside_data})
    if form.is_valid():
        with refusals_on(form):
            files = {kind: file for kind in Deliverable.Kind.values if (file := form.cleaned_data[kind])}
            deliverables.hand_in(viewer.task, person(request), files, form.cleaned_data["outside_data"])
            messages.success(request, "Handed in.")
            return redirect("hand_in", viewer.task.slug)
    return page(request, viewer, "competition/hand_in.html", form=form, handed_in=deliverables.latest(own))


@task_view()
def deliverable(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponseBase:
    item = get_object_or_404(Deliverable, pk=pk, team__task=viewer.task)
    if not viewer.is_organiser and item.team != viewer.team:
        raise Http404
    return blobs.download(item.digest, item.name)
