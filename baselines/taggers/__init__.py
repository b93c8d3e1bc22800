"""The baselines. Each is imported only when it runs, so that the web process stays light."""

from __future__ import annotations

from dataclasses import dataclass
from pkgutil import resolve_name

from baselines.taggers.base import Tagger, Training


@dataclass(frozen=True)
class Baseline:
    title: str
    path: str

    def train(self, training: Training) -> Tagger:
        return resolve_name(f"baselines.taggers.{self.path}")(training)


BASELINES = {
    "hmm": Baseline("HMM baseline", "hmm:Hmm"),
    "hmm-nltk": Baseline("NLTK HMM baseline", "hmm_nltk:NltkHmm"),
}
