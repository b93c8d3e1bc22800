import gzip
import struct
import zipfile
import zlib

import pytest

from sharedtask.errors import BadFile, TooLarge
from sharedtask.reading.archives import unpack
from sharedtask.reading.limits import LIMITS, MB, megabytes
from tests.reading.forms import zipped

BIG = b"0" * (MB + 1)


@pytest.fixture(autouse=True)
def _small_limit(monkeypatch):
    monkeypatch.setattr(LIMITS, "unpacked_bytes", MB)


def declaring(archive, size, checksum):
    """The archive, with its first member's size and checksum rewritten."""
    data = bytearray(archive)
    entry = data.index(b"PK\x01\x02")
    struct.pack_into("<I", data, entry + 16, checksum)
    struct.pack_into("<I", data, entry + 24, size)
    return bytes(data)


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a.csv": data})])
def test_the_unpacked_limit_is_exact(pack):
    assert unpack(pack(BIG[1:])) == BIG[1:]
    with pytest.raises(TooLarge, match="unpacks to more than 1 MB"):
        unpack(pack(BIG))


def test_a_workbook_is_held_to_the_unpacked_limit():
    with pytest.raises(TooLarge, match="unpacks to more than 1 MB"):
        unpack(zipped({"xl/workbook.xml": BIG}))


@pytest.mark.parametrize("checked", [10, 11])
def test_a_workbook_that_understates_its_size_never_reaches_the_xml_reader(checked):
    with pytest.raises(BadFile, match="damaged"):
        unpack(declaring(zipped({"xl/workbook.xml": BIG}), 10, zlib.crc32(BIG[:checked])))


def test_a_zip_that_understates_its_size_is_damaged():
    with pytest.raises(BadFile, match="damaged"):
        unpack(declaring(zipped({"a.csv": BIG}), 10, zlib.crc32(BIG)))


def test_too_many_members():
    with pytest.raises(TooLarge, match="more than 100 files"):
        unpack(zipped({f"{number}.csv": "" for number in range(101)}))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: zipped({"a.csv": "1", "b.csv": "2"}), 'several files: "a.csv", "b.csv"'),
        (lambda: zipped({".DS_Store": "1"}), "The archive is empty"),
        (lambda: zipped({"a.csv": "1"})[:-30], "cut short"),
        (lambda: gzip.compress(b"Id,Word\n")[:-6], "cut short"),
        (lambda: zipped({"a.csv": "1"}, zipfile.ZIP_BZIP2), "rare compression method"),
        (lambda: gzip.compress(gzip.compress(gzip.compress(b"1"))), "inside an archive"),
    ],
)
def test_a_refusal_names_the_cause(make, message):
    with pytest.raises(BadFile, match=message):
        unpack(make())


def test_sizes_are_written_in_full():
    assert [megabytes(size) for size in (MB // 2, 50 * MB, 2000 * MB)] == ["0.5 MB", "50 MB", "2,000 MB"]
