from __future__ import annotations

from django.db import models
from django.utils import timezone

from sharedtask.models import Job, User


class Dataset(models.Model):
    name = models.CharField(max_length=100)
    owner = models.ForeignKey(User, null=True, blank=True, on_delete=models.SET_NULL)
    sources = models.JSONField(default=list, help_text="The kind, name and digest of each uploaded corpus file.")
    options = models.JSONField(default=dict)
    job = models.ForeignKey(Job, null=True, blank=True, on_delete=models.SET_NULL)
    files = models.JSONField(default=dict, help_text="The digest of each file, by name. Empty until it is built.")
    manifest = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name
