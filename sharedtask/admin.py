from __future__ import annotations

from typing import Any

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import Group
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils.html import format_html

from sharedtask import accounts, blobs, jobs, spreadsheets
from sharedtask.admin_base import OwnedAdmin
from sharedtask.models import Job, User
from sharedtask.views import person


def hide_library_models() -> None:
    for model in (Group, EmailAddress, SocialAccount, SocialApp, SocialToken):
        admin.site.unregister(model)


class UserForm(forms.ModelForm):
    def clean_email(self) -> str:
        return self.cleaned_data["email"].lower()


@admin.register(User)
class UserAdmin(OwnedAdmin):
    form = UserForm
    fields = ["email", "name", "is_active", "is_staff", "is_superuser"]
    list_display = ["email", "name", "is_staff", "is_superuser", "last_login"]
    list_filter = ["is_staff", "is_active"]
    search_fields = ["email", "name"]
    ordering = ["email"]
    actions = ["reset_passwords"]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and request.user.is_superuser

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        # Django looks the row up before it checks the permission, and an account has no owner to filter by.
        return super().get_queryset(request) if person(request).is_superuser else User.objects.none()

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = obj.is_staff or obj.is_superuser
        obj.save()
        if change:
            EmailAddress.objects.filter(user=obj).exclude(email=obj.email).delete()
        else:
            accounts.reset(obj, person(request))
            link = accounts.claim_link(obj, request)
            messages.info(request, format_html("Send {} this link, to set a password: <code>{}</code>", obj, link))

    @admin.action(description="Reset passwords, and download set-password links")
    def reset_passwords(self, request: HttpRequest, users: QuerySet[User]) -> HttpResponseBase | None:
        if users.filter(pk=person(request).pk).exists():
            messages.error(request, "Change your own password on your profile page.")
            return None
        rows = []
        for user in users:
            accounts.reset(user, person(request))
            self.log_change(request, user, "Reset the password.")
            rows.append((user.email, user.name, accounts.claim_link(user, request)))
        return blobs.attachment(spreadsheets.to_csv(["email", "name", "link"], rows), "links.csv")


@admin.register(Job)
class JobAdmin(OwnedAdmin):
    list_display = ["title", "status", "queue", "attempts", "created_at", "message"]
    list_filter = ["state", "queue"]
    fields = ["title", "status", "queue", "worker", "attempts", "created_at", "seen_at", "finished_at", "message"]
    readonly_fields = ["status"]
    actions = ["retry"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).annotate(is_stuck=Exists(jobs.stuck().filter(pk=OuterRef("pk"))))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def status(self, job: Any) -> str:
        if job.is_stuck:
            return f"Stuck ({job.state})"
        return f"Running, {job.progress:.0%}" if job.state == jobs.RUNNING else job.get_state_display()

    @admin.action(description="Run the selected failed jobs again")
    def retry(self, request: HttpRequest, selected: QuerySet[Job]) -> None:
        for job in (failed := selected.filter(state=jobs.FAILED)):
            jobs.enqueue(job.kind, job.title, job.key, queue=job.queue, owner=job.owner, **job.arguments)
        messages.success(request, f"Queued again: {len(failed)}.")
