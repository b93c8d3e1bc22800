"""What an organiser is told about a finished build."""

from __future__ import annotations

from typing import Any

DEMO_NEWS = "lee_background.cor"
PUBLISHED = (
    "Published text can be looked up, labels and all. Keep the rule that forbids this, "
    "and for a graded task prefer test text that participants cannot find."
)
OPENLY_PUBLISHED = (
    "The test text comes from {}, which anyone can download, labels and all. "
    "A participant who looks it up gets a perfect score: do not grade on this dataset."
)


def warnings(manifest: dict[str, Any], sizes: dict[str, float]) -> list[str]:
    if any(source["name"] == DEMO_NEWS for source in manifest["sources"]):
        found = [OPENLY_PUBLISHED.format("the demo corpus")]
    elif manifest["test_source"] == "wikipedia":
        found = [OPENLY_PUBLISHED.format("Wikipedia")]
    else:
        found = [PUBLISHED]
    for part in ("train", "public", "private"):
        words = manifest["counts"][part]["words"]
        if abs(words - sizes[part]) > sizes[part] / 10:
            found.append(f"The {part} part has {words:,} words where {sizes[part]:,.0f} were wanted.")
    if any(source["kind"] == "wikipedia" for source in manifest["sources"]) and not manifest["counts"]["wiki"]["words"]:
        found.append("The Wikipedia text gave no usable prose, so there are no extra training files.")
    return found


def parts(manifest: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"name": part, **count, "case": count["case"] / count["words"], "punct": count["punct"] / count["words"]}
        for part, count in manifest.get("counts", {}).items()
        if count["words"]
    ]


def summary(manifest: dict[str, Any]) -> str:
    lines = [f"{'Part':<9}{'Passages':>10}{'Words':>12}{'Case':>8}{'Punct':>8}"]
    lines += ["{name:<9}{documents:>10,}{words:>12,}{case:>8.1%}{punct:>8.1%}".format(**row) for row in parts(manifest)]
    lines += ["", *(f"Skipped: {count:,} {reason}" for reason, count in manifest["skipped"].items())]
    lines += [f"Seed: {manifest['seed']} (keep it secret: with the corpus, it rebuilds the solution)"]
    return "\n".join([*lines, *(f"Warning: {warning}" for warning in manifest["warnings"])])
