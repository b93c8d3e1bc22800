import atexit
import os
import shutil
import tempfile

OTHERS = ("REDIS_URL", "EMAIL_URL", "PROLIFIC_TOKEN")
for _name in [name for name in os.environ if name.startswith("SHAREDTASK_") or name in OTHERS]:
    del os.environ[_name]
os.environ["SHAREDTASK_DATA_DIR"] = tempfile.mkdtemp(prefix="sharedtask-tests-")
atexit.register(shutil.rmtree, os.environ["SHAREDTASK_DATA_DIR"], ignore_errors=True)
# Never DATABASE_URL itself, which may be a real site's.
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")

from sharedtask.settings import *  # noqa: E402, F403
from sharedtask.settings import DATA_DIR, DATABASES  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}  # a file, so that threads really contend
    DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
WHITENOISE_AUTOREFRESH = True
