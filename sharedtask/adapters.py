"""Where django-allauth asks the site what to do."""

from __future__ import annotations

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.signals import password_reset
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.db import transaction
from django.dispatch import receiver
from django.http import HttpRequest

from sharedtask import accounts
from sharedtask.models import User


class AccountAdapter(DefaultAccountAdapter):
    error_messages = {
        **DefaultAccountAdapter.error_messages,
        "email_taken": "This address has an account. Log in, or use the link that your organiser gave you.",
    }

    def add_message(self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **kw: Any) -> None:
        if message_template != "account/messages/logged_in.txt":
            super().add_message(request, level, message_template, *args, **kw)

    def send_confirmation_mail(self, request: HttpRequest, emailconfirmation: Any, signup: bool) -> None:
        if emailconfirmation.email_address.email != accounts.FIRST_ORGANISER:
            super().send_confirmation_mail(request, emailconfirmation, signup)


class SingleSignOnAdapter(DefaultSocialAccountAdapter):
    def populate_user(self, request: HttpRequest, sociallogin: Any, data: dict[str, Any]) -> User:
        user = super().populate_user(request, sociallogin, data)
        user.name = (data.get("name") or "")[:150]
        user.email = user.email.lower()
        return user

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        """When the owner of an address arrives at an unverified account, it becomes theirs alone."""
        user = sociallogin.user
        proven = {address.email.lower() for address in sociallogin.email_addresses if address.verified}
        if not user.pk or user.email not in proven or accounts.is_verified(user):
            return
        with transaction.atomic():
            if not sociallogin.account.pk and request.user != user:  # someone else may have registered it
                user.set_unusable_password()  # a new one each time, which also ends every session
                user.save(update_fields=["password"])
                accounts.revoke_access(user)
            accounts.mark_verified(user)


@receiver(password_reset)
def revoke_tokens(user: User, **kwargs: Any) -> None:
    accounts.revoke_access(user)
