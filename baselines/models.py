from django.db import models

from competition.models import Task


class SavedModel(models.Model):
    """A baseline trained on a task's files, kept for the Try it page."""

    task = models.ForeignKey(Task, on_delete=models.CASCADE, related_name="saved_models")
    name = models.CharField(max_length=30)
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "name"], name="one_model_per_baseline")]

    def __str__(self) -> str:
        return self.name
