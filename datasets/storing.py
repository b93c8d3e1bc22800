"""Datasets that the site keeps: built from uploaded corpora, or taken from a folder."""

from __future__ import annotations

import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.files import File

from datasets import folders
from datasets.building.options import Options
from datasets.models import Dataset
from sharedtask import blobs, jobs
from sharedtask.errors import BadFile


def folder_digests(folder: Path) -> dict[str, str]:
    files = folders.folder_files(folder)
    if folders.SOLUTION not in files:
        raise BadFile(f"{folder} has no {folders.SOLUTION}. Make a dataset with build_dataset.")
    return {name: blobs.store(path) for name, path in files.items()}


def from_folder(folder: Path, name: str) -> Dataset:
    """Not yet saved."""
    return Dataset(name=name[:100], manifest=folders.read_manifest(folder), files=folder_digests(folder))


def store_sources(uploads: dict[str, list[File[Any]]]) -> list[dict[str, str]]:
    return [
        {"kind": kind, "name": blobs.file_name(file.name or ""), "digest": blobs.store(file)}
        for kind, files in uploads.items()
        for file in sorted(files, key=lambda file: file.name or "")  # as in a folder, whatever the browser's order
    ]


def queue_build(dataset: Dataset, options: Options) -> None:
    dataset.options = asdict(options)
    dataset.save()
    title, key = f"Build the dataset {dataset}", f"dataset:{dataset.pk}"
    dataset.job = jobs.enqueue(build_job, title, key, owner=dataset.owner, dataset_id=dataset.pk)
    dataset.save(update_fields=["job"])


def build_job(run: jobs.Run, dataset_id: int) -> None:
    from datasets.building.builder import build

    dataset = Dataset.objects.filter(pk=dataset_id).first()
    if dataset is None:
        return
    with tempfile.TemporaryDirectory() as scratch:
        paths: dict[str, list[Path]] = {"news": [], "wikipedia": []}
        for number, source in enumerate(dataset.sources):
            paths[source["kind"]].append(blobs.copy(source["digest"], Path(scratch, str(number), source["name"])))
        out = Path(scratch, "dataset")
        manifest = build(paths["news"], paths["wikipedia"], out, Options(**dataset.options), run.progress)
        Dataset.objects.filter(pk=dataset_id).update(files=folder_digests(out), manifest=manifest)
