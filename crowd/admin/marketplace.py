from __future__ import annotations

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Max
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from crowd import studies
from crowd.admin.campaigns import CampaignAdmin
from crowd.models import Bonus, Study
from sharedtask import site
from sharedtask.admin_base import Page
from sharedtask.errors import Forbidden
from sharedtask.forms import refusals_on, reported
from sharedtask.views import number


class StudyForm(forms.ModelForm):
    def clean(self) -> dict[str, Any] | None:
        for name in ("places", "items_each", "minutes"):
            if self.cleaned_data.get(name) == 0:
                self.add_error(name, "It must be 1 or more.")
        return super().clean()


class ProlificForm(StudyForm):
    class Meta:
        model = Study
        fields = ["places", "items_each", "minutes", "reward"]


class LinkForm(StudyForm):
    return_url = forms.URLField(
        required=False, assume_scheme="https", help_text="Where people go when done. {id} and {code} are filled in."
    )

    class Meta:
        model = Study
        fields = ["places", "items_each", "id_parameter", "completion_code", "return_url", "expected_ids"]
        widgets = {"expected_ids": forms.Textarea({"rows": 3})}


def _link(page: Page, study: Study) -> str:
    return site.absolute(reverse("arrive", args=[study.link]), page.request)


def _check_spender(page: Page, study: Study) -> None:
    if study.marketplace == "prolific" and not page.user.is_superuser:
        raise Forbidden("The site has one Prolific account, so only a site-wide organiser may spend from it.")


@CampaignAdmin.tool("marketplace", "Marketplace", 40)
def marketplace(page: Page) -> HttpResponseBase:
    if "study" in page.request.GET:
        return _one_study(page, get_object_or_404(page.row.studies, pk=number(page.request.GET["study"])))
    kinds = {"prolific": ProlificForm, "link": LinkForm}
    offered = {name: page.form(form_class, name, prefix=name) for name, form_class in kinds.items()}
    if (form := offered.get(page.action)) and form.is_valid():
        study = form.instance
        study.campaign, study.marketplace = page.row, page.action
        with refusals_on(form):
            _check_spender(page, study)
            studies.draft(study, _link(page, study))
            return redirect(f"{page.url()}?study={study.pk}")
    context = {"studies": page.row.studies.order_by("pk"), "has_prolific": bool(settings.PROLIFIC_TOKEN)}
    return page.render("crowd/admin/marketplace.html", forms=offered, **context)


def _one_study(page: Page, study: Study) -> HttpResponseBase:
    if page.request.method == "POST":
        with reported(page.request):
            _check_spender(page, study)
            _act(page, study)
        return redirect(f"{page.url()}?study={study.pk}")
    bonuses = Bonus.objects.filter(sitting__study=study).exclude(state=Bonus.State.PAID)
    batches = bonuses.values("batch", "state", "cents").annotate(people=Count("pk"), cost=Max("batch_cost"))
    context = {"study": study, "link": _link(page, study), "batches": batches}
    return page.render("crowd/admin/study.html", sittings=studies.with_work(study.sittings.all()), **context)


def _act(page: Page, study: Study) -> None:
    posted, action = page.request.POST, page.action
    ticked, batch = list(map(number, posted.getlist("sitting"))), posted.get("batch", "")
    if action in ("publish", "pause"):
        studies.set_active(study, action == "publish")
    elif study.marketplace != "prolific":
        raise Forbidden("Approve and pay these people on their marketplace.")
    elif action == "refresh":
        studies.refresh(study)
    elif action == "approve":
        messages.success(page.request, f"Approved: {studies.approve(study, ticked)}.")
    elif action == "bonus":
        studies.prepare_bonuses(study, ticked, min(number(posted.get("cents")), 100_000))
    elif action == "pay":
        studies.pay(study, batch)
        messages.success(page.request, "The bonuses are paid.")
    elif action in ("paid", "drop"):
        studies.conclude(study, batch, action == "paid")
