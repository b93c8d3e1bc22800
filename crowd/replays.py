"""Replays a campaign's own recording, as a job."""

from __future__ import annotations

from typing import Any

from crowd import exports
from crowd.models import Campaign
from sharedtask import blobs, jobs


def replay_job(run: jobs.Run, campaign_id: int, test: str, budget: int, **chosen: Any) -> dict[str, Any] | None:
    from crowd.methods import recordings

    if not (campaign := Campaign.objects.filter(pk=campaign_id).first()):
        return None
    recording = exports.as_recording(campaign).encode()
    return recordings.replay(recording, blobs.read(test), budget, progress=run.progress, cost=campaign.cost, **chosen)
