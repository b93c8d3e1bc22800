import json

from datasets.building.builder import build
from datasets.building.options import Options
from tests import samples

QUICK = {"SHAREDTASK_JOB_SILENCE_SECONDS": "6"}


def queue_build(site, files):
    """Queues a build of this many corpus files, and returns the checksums that one process gives for them."""
    paths = [site.folder / f"news{number}.sgml" for number in range(files)]
    for number, path in enumerate(paths):
        path.write_text(samples.gigaword(samples.real_news()[number::files]))
    code = f"""
from pathlib import Path
from datasets import storing
from sharedtask import blobs
sources = [dict(kind="news", name=path.name, digest=blobs.store(path)) for path in map(Path, {list(map(str, paths))})]
storing.queue_build(storing.Dataset(name="built", sources=sources), storing.Options(seed=5))
"""
    expected = build(paths, [], site.folder / "reference", Options(seed=5), processes=1)
    return code, json.loads(json.dumps(expected))


def built_manifest(site):
    (manifest,) = site.query("SELECT manifest FROM datasets_dataset WHERE name = 'built'")[0]
    return json.loads(manifest) if isinstance(manifest, str) else manifest
