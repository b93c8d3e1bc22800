"""Guards against answers given without looking."""

from __future__ import annotations

import random
import re

from crowd.methods.items import Item
from crowd.methods.schemes import Codes, Scheme

ONE_LABEL = "One label on everything"
FEWEST_TOKENS = 5
"""Below this, one label on everything may be right: "New York Stock Exchange"."""


def reason(item: Item, codes: Codes, scheme: Scheme, seconds: float | None) -> str:
    """Why an answer is set aside for review, or nothing."""
    kinds = set(((codes + 1) // 2 if scheme.kind == "entities" else codes).tolist())
    if len(codes) >= FEWEST_TOKENS and len(kinds) == 1 and kinds != {0}:
        return ONE_LABEL
    if seconds is not None and seconds < min(0.4 + 0.04 * item.size, 2):  # faster than 1,500 words a minute
        return "Impossibly fast"
    return ""


def word_to_type(text: str, seed: str) -> re.Match[str] | None:
    """The paper's guard: a word of the text, drawn afresh for each lease."""
    words = list(re.finditer(r"\b[^\W\d_]{4,20}\b", text)) or list(re.finditer(r"\w+", text))
    return random.Random(seed).choice(words) if words else None
