import bz2
import gzip
import io
import json
import lzma
import tarfile
import textwrap
from collections import Counter
from contextlib import suppress
from xml.sax.saxutils import escape

import pytest
from hypothesis import given

from datasets.building.passages import prepare
from datasets.readers import corpus_files, read_corpus
from datasets.readers.wikitext import paragraphs
from sharedtask.errors import BadFile, Refusal
from sharedtask.reading.limits import LIMITS
from tests import samples
from tests.reading.forms import FORMS, QUICK, damaged, text, zipped

TEXTS = ["The café on the quay, Jo said, opened in May.", 'Ferries & trams were "null and void" for a week.']
DOCUMENTS = [[story] for story in TEXTS]


def read(data):
    skipped = Counter()
    stream = io.BytesIO(data if isinstance(data, bytes) else data.encode())
    return [document.prose() for document in read_corpus(stream, "corpus", skipped)], dict(+skipped)


def page(markup, title="Quay", more="<ns>0</ns>"):
    return f"<page>\n<title>{title}</title>{more}<revision><text>{escape(markup)}</text></revision></page>\n"


def dump(*pages):
    return f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">\n{"".join(pages)}</mediawiki>\n'


def tarred(data):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as tar:
        entry = tarfile.TarInfo("news/a")
        entry.size = len(data)
        tar.addfile(entry, io.BytesIO(data))
    return out.getvalue()


FORMATS = {
    "gigaword": lambda texts: samples.gigaword(map(escape, texts)),
    "mediawiki": lambda texts: dump(*map(page, texts)),
    "wikiextractor": lambda texts: "".join(
        f'<doc id="1" url="?curid=1" title="Quay">\nQuay\n\nHistory.\n{escape(story)}\n</doc>\n' for story in texts
    ),
    "wikiextractor json": lambda texts: "".join(
        json.dumps({"url": "?curid=1", "title": "Quay", "text": f"History.\n{story}"}) + "\n" for story in texts
    ),
    "json lines": lambda texts: "".join(json.dumps({"id": 1, "Text": story}) + "\n\n" for story in texts),
    "csv": lambda texts: text([["id", "text"], *enumerate(texts)]),
}
PACKINGS = {
    "windows": lambda corpus: corpus.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": lambda corpus: corpus.encode("utf-16"),
    "bom": lambda corpus: corpus.encode("utf-8-sig"),
    "gzip": lambda corpus: gzip.compress(corpus.encode(), mtime=0),
    "xz": lambda corpus: lzma.compress(corpus.encode(), preset=0),
    "multistream bz2": lambda corpus: bz2.compress(corpus[:50].encode()) + bz2.compress(corpus[50:].encode()),
    "zip": lambda corpus: zipped({"a": corpus, "__MACOSX/._a": "\0"}),
    "tar.gz": lambda corpus: gzip.compress(tarred(corpus.encode()), mtime=0),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_is_detected_however_it_is_packed(name):
    corpus = FORMATS[name](TEXTS)

    assert read(corpus) == (DOCUMENTS, {})
    assert {how: read(pack(corpus)) for how, pack in PACKINGS.items()} == dict.fromkeys(PACKINGS, (DOCUMENTS, {}))


@pytest.mark.parametrize("form", FORMS)
def test_a_table_in_every_form(form):
    assert read(FORMS[form]([["id", "text"], *enumerate(TEXTS)])) == (DOCUMENTS, {})


@pytest.mark.parametrize("name", FORMATS)
def test_an_oversized_document_is_skipped_and_counted(name, monkeypatch):
    monkeypatch.setattr(LIMITS, "document_bytes", 500)

    assert read(FORMATS[name]([TEXTS[0], "Long. " * 200, TEXTS[1]])) == (
        DOCUMENTS,
        {"documents over the size limit": 1},
    )


def test_gigaword_gives_only_the_prose_of_stories():
    story = "PERTH, Australia (AP) _ Rain _ and hail &AMP;\nsnow _ fell.\n</P>\n<P>\n(MORE)\n</P>\n<P>\nIt stopped."
    corpus = samples.gigaword([story + " (STORY CAN END HERE)"]) + samples.gigaword(["Advice."], "advis")

    assert read(corpus.replace('" >', '">', 1) + '<DOC id="3" type="story">\n<TEXT>\nCut') == (
        [["Rain -- and hail & snow -- fell.", "It stopped."]],
        {"documents that are not stories": 1, "documents that are cut short": 1},
    )


def test_older_newswire_has_indented_paragraphs():
    corpus = "<DOC>\n<DOCNO> X1 </DOCNO>\n<HL>A</HL>\n<TEXT>\n  Rain fell\ntoday.\n   It stopped.\n</TEXT>\n</DOC>"

    assert read(corpus) == ([["Rain fell today.", "It stopped."]], {})


def test_a_dump_gives_only_articles():
    corpus = dump(
        page("Talk.", more="<ns>1</ns>"),
        page("Talk in an old schema.", "Talk:Quay", ""),
        page("Moved.", more='<ns>0</ns><redirect title="Pier"/>'),
        page("#REDIRECT [[Pier]]", more=""),
        page("An article.", "Quays: a history", ""),
    )

    assert read(corpus) == ([["An article."]], {"pages that are not articles": 2, "redirects": 2})


def test_wiki_markup_gives_only_prose():
    markup = textwrap.dedent("""\
        {{Infobox quay|name=Long Quay}}
        [[File:Quay.jpg|thumb|A caption with a [[link]].]]
        '''Long Quay''' ({{IPA|ki}}) is a [[wharf|landing]] in [[Hobart]].<ref>Book</ref> It is {{convert|9|m}} wide.
        Boats use it.{{citation needed}}<!-- note -->

        == History ==
        {| class="wikitable"
        | A cell.
        |}
        * A list item.
        It was built by [http://example.org the port] &amp; the city.

        == References ==
        Another book.
        [[Category:Quays]]""")

    assert paragraphs(markup) == [
        "Long Quay is a landing in Hobart. Boats use it.",
        "It was built by the port & the city.",
    ]


def test_hard_wrapped_text_gives_the_same_paragraphs():
    stories = samples.stories(3)

    assert read("\n\n".join(textwrap.fill(story, 60) for story in stories)) == ([stories], {})
    assert read("\n".join(textwrap.fill(story, 60, initial_indent="  ") for story in stories)) == ([stories], {})
    assert read("\n".join(stories)) == ([stories], {})


def test_a_line_broken_at_a_hyphen_is_joined():
    assert read("A well-\nknown pre-\nand post-war quay.")[0] == [["A well-known pre- and post-war quay."]]


def test_a_file_of_long_lines_has_a_document_on_each():
    stories = samples.stories(5, sentences=8)

    assert read("\n".join(stories)) == ([[story] for story in stories], {})


@pytest.mark.parametrize(
    "prose", ["Content, at last, she slept.", "Hello, world", "Chapter One\n\nStory\n\nIt rained."]
)
def test_prose_is_not_taken_for_a_table(prose):
    assert read(prose) == ([prose.split("\n\n")], {})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gzip.compress(samples.gigaword(samples.stories(50)).encode())[:-200], "corpus is cut short"),
        (bz2.compress(dump(page("Text.")).encode())[:-20], "corpus is cut short"),
        (zipped({"a": "Text."})[:-30], "corpus is cut short"),
        (dump(page("Text."))[:-20], "The dump is cut short"),
        ('{"text": "One."}\n{"text": "Tw', "Line 2 is not one JSON object"),
        ('# Export\n{"text": "One."}\n{"text": "Two."}', "Line 1 is not one JSON object"),
        ('{"words": "One."}', 'Line 1 has no "text" field'),
        ("url,words\na,One.\n", 'Name that column "text"'),
        ("id,text\n1,One, two.\n", "Line 2 has 3 cells"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "an Office document"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_refusal_names_the_cause(data, message):
    with pytest.raises(BadFile, match=message):
        read(data)


def test_stray_files_in_folders_and_archives_are_counted(tmp_path):
    for name in ("b.txt", "a/c.txt", "README.txt", ".DS_Store", "news.dtd"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("Text.")
    skipped = Counter()

    assert corpus_files([tmp_path], skipped) == [tmp_path / "a/c.txt", tmp_path / "b.txt"]
    assert skipped == {"stray files": 3}
    assert read(zipped({"a": "Text.", "README": "No.", "b": bytes(range(99))})) == ([["Text."]], {"stray files": 2})


@pytest.mark.parametrize("name", [*FORMATS, "plain text"])
def test_any_bytes_give_documents_or_a_refusal(name):
    corpus = FORMATS.get(name, "\n\n".join)(TEXTS)

    @QUICK
    @given(damaged([corpus.encode()] * 6 + [pack(corpus) for pack in PACKINGS.values()]))
    def check(data):
        with suppress(Refusal):
            prepare(list(read_corpus(io.BytesIO(data), "corpus", Counter())))

    check()
