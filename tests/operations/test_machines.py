from tests import samples
from tests.live import Site, eventually
from tests.operations.conftest import built_manifest, queue_build
from tests.services import Bucket, Postgres, Redis

SECRET = {"SHAREDTASK_SECRET_KEY": "a key for the tests alone, long and varied enough: 0123456789"}


def test_two_machines_that_share_no_disk_serve_one_site(tmp_path, dataset):
    with Postgres() as postgres, Redis() as redis, Bucket() as bucket:
        shared = postgres.settings() | redis.settings() | bucket.settings() | SECRET
        with Site(tmp_path / "one", **shared) as one, Site(tmp_path / "other", **shared) as other:
            one.run("create_task", "casing", "--dataset", dataset)
            (token,) = other.enrol("casing", ["Commas"])
            one.start(), other.start()
            for error, (sender, watcher) in zip((0.2, 0.1), ((one, other), (other, one)), strict=True):
                watcher.board("casing")
                receipt = sender.submit("casing", token, samples.noisy(dataset, error)).json()
                assert watcher.board("casing")[0]["score"] == receipt["public_score"]
            assert one.submit("casing", token, samples.noisy(dataset, 0.3)).status_code == 429

            code, expected = queue_build(one, 6)
            other.python(code)
            assert eventually(lambda: built_manifest(one), 120) == expected
            workers = {name for (name,) in one.query("SELECT worker FROM sharedtask_job WHERE key LIKE 'dataset:%:%'")}
            assert len(workers) == 2
            assert not (one.folder / "data" / "files").exists()

            one.run("backup", tmp_path / "backup")
            with Site(tmp_path / "laptop", DATABASE_URL="") as laptop:
                laptop.run("restore", tmp_path / "backup")
                laptop.start("--no-worker")
                assert laptop.board("casing") == one.board("casing")
                assert laptop.submit("casing", token, samples.noisy(dataset, 0.1)).status_code == 200


def test_the_documented_https_set_up_passes_the_deployment_checks(tmp_path):
    with Site(tmp_path, SHAREDTASK_URL="https://tasks.example.edu", DATABASE_URL="", **SECRET) as site:
        assert "no issues" in site.run("check", "--deploy", "--fail-level", "WARNING")
