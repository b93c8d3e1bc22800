"""The cache holds only rate limits, so losing Redis should not stop anyone from logging in or submitting."""

from __future__ import annotations

import logging
from typing import Any

from django.core.cache.backends.filebased import FileBasedCache
from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache

logger = logging.getLogger(__name__)


def _with_fallback(backend: type, failures: Any) -> Any:
    """The backend, with each process counting by itself while it fails."""
    fallback = LocMemCache("fallback", {})

    def tolerant(name: str) -> Any:
        def method(self: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                found = getattr(backend, name)(self, *args, **kwargs)
            except failures() as error:
                logger.warning("The cache failed, so this process keeps its own counts: %s", error)
                return getattr(fallback, name)(*args, **kwargs)
            return fallback.get(*args, **kwargs) if name == "get" and fallback.has_key(args[0]) else found

        return method

    return type(backend.__name__, (backend,), {name: tolerant(name) for name in ("get", "set", "add", "delete")})


def _redis_failures() -> Any:
    from redis import RedisError

    return RedisError


Redis = _with_fallback(RedisCache, _redis_failures)
Files = _with_fallback(FileBasedCache, lambda: OSError)
