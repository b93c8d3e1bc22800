"""Wikipedia's markup to prose.

A template or formula inside a sentence leaves a hole in it. Such a sentence would teach false punctuation, so it goes.
"""

from __future__ import annotations

import re

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.wikicode import Wikicode

HOLE = "\ue000"
LIST_ITEM = "\ue001"
NOISE = re.compile(r"<!--.*?-->|<ref\b[^<>]*/>|<ref\b[^<>]*>.*?</ref\s*>|__[A-Z]+__", re.DOTALL | re.IGNORECASE)
TABLE_EDGE = re.compile(r"^[ :]*(\{\|)|^ *\|\}(?!\})", re.MULTILINE)
EMPHASIS = re.compile(r"'{2,}")
NOT_IN_TEXT = re.compile(r"\s*(?:file|image|media|category|[a-z]{2,3}(?:-[a-z]+)*|simple):(?! )", re.IGNORECASE)
PICTURE = re.compile(r"^\s*(?:file|image|category)\s*:|\.(?:jpe?g|png|svg|gif|tiff?|ogg|ogv|webm)\s*$", re.IGNORECASE)
NOTE = re.compile(r"citation needed|cn|fact|sfn\w*|efn.*|refn|rp|r|clarify|when|who|by whom|dead link|anchor|.* needed")
INLINE_TAGS = {"b", "i", "u", "em", "strong", "span", "small", "big", "sub", "sup", "abbr", "nowiki", "font", "p", "q"}
END_MATTER = {"references", "see also", "external links", "further reading", "notes", "bibliography", "sources"}
HOLED_BRACKETS = re.compile(rf"\s*\([^()]*{HOLE}[^()]*\)")
DANGLING = re.compile(rf"\b(at|of|is|was|about|to|than)\s*\([^()]*{HOLE}[^()]*\)(?=[.,;])")
SENTENCE_BREAK = re.compile(rf"""(?:(?<=[a-z0-9)\]]{{2}}[.?!])|(?<=[.?!]["”])|(?<={HOLE}\.))\s+(?=["“A-Z{HOLE}])""")
HOLE_AFTER_MARK = re.compile(rf"""(?<=[.,;:?!"”]){HOLE}+""")


def paragraphs(markup: str) -> list[str]:
    markup = EMPHASIS.sub("", _without_tables(NOISE.sub("", markup)))
    text = _render(mwparserfromhell.parse(markup, skip_style_tags=True))
    # A line that starts with a space is preformatted; the others are lists, and rows of tables made by templates.
    lines = ["" if line.startswith((LIST_ITEM, " ", "|", "!")) or not line.strip(HOLE + " ") else line
             for line in text.split("\n")]  # fmt: skip
    blocks = "\n".join(lines).split("\n\n")
    return [paragraph for block in blocks if (paragraph := without_holes(" ".join(block.split())))]


def without_holes(paragraph: str) -> str:
    paragraph = HOLED_BRACKETS.sub("", DANGLING.sub(rf"\1 {HOLE}", HOLE_AFTER_MARK.sub("", paragraph)))
    sentences = SENTENCE_BREAK.split(paragraph)
    return " ".join(text for text in sentences if not re.search(rf"[{HOLE}{LIST_ITEM}]|\{{\{{|\}}\}}|\[\[|\]\]", text))


def _without_tables(markup: str) -> str:
    kept, depth, start = [], 0, 0
    for edge in TABLE_EDGE.finditer(markup):
        if edge.group(1):
            if depth == 0:
                kept.append(markup[start : edge.start()])
            depth += 1
        elif depth:
            depth -= 1
            start = edge.end()
    return "\n".join(kept if depth else [*kept, markup[start:]])


def _render(code: Wikicode) -> str:
    parts = []
    for node in code.nodes:
        if isinstance(node, nodes.Heading) and node.level == 2 and node.title.strip().lower() in END_MATTER:
            break
        parts.append(_render_node(node))
    return "".join(parts)


def _render_node(node: nodes.Node) -> str:
    if isinstance(node, nodes.Text):
        return str(node.value)
    if isinstance(node, nodes.HTMLEntity):
        return str(node.normalize())
    if isinstance(node, nodes.Heading):
        return "\n"
    if isinstance(node, nodes.Wikilink):
        title = str(node.title)
        if PICTURE.search(title) or (node.text is None and NOT_IN_TEXT.match(title)):
            return ""
        return _render(node.text or node.title).lstrip(":")
    if isinstance(node, nodes.ExternalLink):
        return _render(node.title) if node.title else ("" if node.brackets else HOLE)
    if isinstance(node, nodes.Template):
        return "" if NOTE.fullmatch(node.name.strip().lower()) else HOLE
    if isinstance(node, nodes.Tag):
        tag = str(node.tag).lower()
        if tag in ("li", "dt", "dd"):
            return LIST_ITEM
        return _render(node.contents) if tag in INLINE_TAGS else {"br": " ", "ref": ""}.get(tag, HOLE)
    return HOLE
