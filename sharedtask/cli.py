"""The entry point of `manage.py` and of the installed `sharedtask` command."""

import os
import sys

from django.core.exceptions import ImproperlyConfigured


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sharedtask.settings")
    from django.conf import settings
    from django.core.management import execute_from_command_line

    try:
        settings.INSTALLED_APPS  # noqa: B018  # Django would otherwise report a bad setting as an unknown command
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except ValueError as error:
        sys.exit(f"A setting in the environment is malformed: {error}")
    execute_from_command_line()
