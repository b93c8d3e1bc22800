from __future__ import annotations

from django.db import models
from django.urls import reverse
from django.utils import timezone

from competition.models.tasks import Task
from sharedtask.models import User


class Thread(models.Model):
    task = models.ForeignKey(Task, on_delete=models.CASCADE, related_name="threads")
    title = models.CharField(max_length=150)
    announcement = models.BooleanField(default=False)
    pinned = models.BooleanField(default=False)
    locked = models.BooleanField(default=False)
    hidden = models.BooleanField(default=False)
    active_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pinned", "-active_at", "-pk"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("thread", args=[self.task.slug, self.pk])


class Post(models.Model):
    thread = models.ForeignKey(Thread, on_delete=models.CASCADE, related_name="posts")
    author = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    by_organiser = models.BooleanField(default=False)
    text = models.TextField()
    hidden = models.BooleanField(default=False)
    posted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.text[:50]
