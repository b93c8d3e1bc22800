"""Trains a baseline on a dataset and writes its submission."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from baselines.taggers import BASELINES
from baselines.taggers.base import Classes, Progress, Tagger, Training
from datasets.folders import CasingData
from datasets.stripping import CASE, PUNCT
from sharedtask.errors import BadFile


def train(name: str, data: CasingData, parts: str | None, progress: Progress, **options: Any) -> Tagger:
    tagger = BASELINES[name].tagger
    progress(0, "Reading the training files")
    files = {file: data.training(file) for file in data.select(parts)}
    if not any(text.words for text in files.values()):
        raise BadFile("The training files have no words.")
    news = [text for file, text in files.items() if not data.is_wiki(file)]
    wiki = [text for file, text in files.items() if data.is_wiki(file)]
    progress(0.05, "Training")
    return tagger.train(Training(news, wiki, progress=progress, **options))


def predict(tagger: Tagger, data: CasingData) -> bytes:
    ids, words = data.test()
    return submission(ids, tagger.tag(words))


def submission(ids: Sequence[str], classes: Classes) -> bytes:
    labels = {"Case": CASE, "Punct": PUNCT}
    rows = [
        f"{name},{' '.join(ids[row] for row in np.flatnonzero(classes & bit).tolist())}\n"
        for name, bit in labels.items()
    ]
    return "".join(["Id,documents\n", *rows]).encode()
