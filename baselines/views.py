from __future__ import annotations

from django.http import HttpRequest, HttpResponseBase

from baselines import starter_kit
from competition import downloads
from competition.views.base import task_view
from competition.visibility import Viewer
from sharedtask import blobs, site


@task_view()
def kit(request: HttpRequest, viewer: Viewer) -> HttpResponseBase:
    viewer.require_data()
    downloads.note_download(viewer)
    entries = starter_kit.entries(viewer.task, site.absolute("/", request).rstrip("/"))
    return blobs.attachment(downloads.shared_archive(entries), f"{viewer.task.slug}-kit.zip")


@task_view(login=False)
def client(request: HttpRequest, viewer: Viewer) -> HttpResponseBase:
    return blobs.attachment(starter_kit.client(viewer.task, site.absolute("/", request).rstrip("/")), "submit.py")
