from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from baselines import running
from baselines.taggers import BASELINES
from datasets.folders import CasingData
from sharedtask import commands


class Command(commands.Command):
    help = "Trains a baseline on a dataset folder and writes its submission."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", choices=BASELINES)
        parser.add_argument("dataset", type=Path)
        parser.add_argument("--out", required=True, type=Path, metavar="FILE")
        parser.add_argument("--train", metavar="PARTS", help="such as train,wiki0-5 (default: all the training files)")

    def handle(self, *args: Any, name: str, dataset: Path, out: Path, train: str | None, **options: Any) -> None:
        data = CasingData.from_folder(dataset)
        with commands.output(out) as file, commands.progress_bar() as progress:
            file.write(running.predict(running.train(name, data, train, progress), data))
        self.note(f"Wrote {out}")
