from __future__ import annotations

from typing import Any

from django import template
from django.db.models import Q, QuerySet

from competition.visibility import Viewer
from crowd.models import Campaign

register = template.Library()


@register.simple_tag
def offered_campaigns(viewer: Viewer) -> QuerySet[Any]:
    """The task's open campaigns that this visitor can work on. An open link is offered when it is tied to a task."""
    audiences = Q(audience=Campaign.Audience.LINK)
    if viewer.participant:
        audiences |= Q(audience=Campaign.Audience.CLASS)
    return Campaign.objects.filter(audiences, task=viewer.task, status=Campaign.Status.OPEN, audits="")
