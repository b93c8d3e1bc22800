import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from sharedtask import backups, commands


class Command(commands.Command):
    help = "Writes a consistent copy of the whole site, even while it runs. It holds solutions and the secret key."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with commands.output(file) as out:
            outline = backups.write(out)
            if not file.exists() or file.is_file():
                os.fchmod(out.fileno(), 0o600)
                out.flush()
                os.fsync(out.fileno())
        self.note(f"Wrote {file}: {outline['rows']:,} rows and {outline['files']:,} files.")
