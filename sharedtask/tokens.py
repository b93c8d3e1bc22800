"""API tokens. Only a hash is stored, so a token is shown once."""

from __future__ import annotations

import hashlib
import secrets

from drf_spectacular.authentication import TokenScheme
from rest_framework import authentication, exceptions

from sharedtask.models import ApiToken, User


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def issue(user: User) -> str:
    token = f"st_{secrets.token_hex(20)}"
    user.tokens.create(digest=_digest(token), start=token[:8])
    return token


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        token = ApiToken.objects.select_related("user").filter(digest=_digest(key), user__is_active=True).first()
        if token is None:
            raise exceptions.AuthenticationFailed("This token is wrong or was revoked. Make one on your profile page.")
        return token.user, token


class Scheme(TokenScheme):
    target_class = "sharedtask.tokens.TokenAuthentication"
    priority = 1
