from django.db import models

from competition.models import Task


class Analysis(models.Model):
    """What a job worked out about a whole board, at one revision of its task."""

    task = models.OneToOneField(Task, on_delete=models.CASCADE, primary_key=True, related_name="+")
    revision = models.PositiveBigIntegerField()
    verdicts = models.JSONField(help_text="By partition and run: see leaderboard.analysis.")

    def __str__(self) -> str:
        return f"Revision {self.revision}"
