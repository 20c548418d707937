"""A compressed tar file is read whole or refused, however many streams it was written in."""

import bz2
import gzip
import io
import lzma
import tarfile

import pytest

from missrate.grading.collecting.archives import Member, unpacked
from missrate.model.errors import TargetError

SOURCES = {"main.c": b"int main;", "util.c": b"int util;"}
# A header and one block of content.
FIRST_FILE = 1024


def halves():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, content in SOURCES.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()[:FIRST_FILE], buffer.getvalue()[FIRST_FILE:]


def files_in(content):
    members = unpacked([Member(("work.tar",), len(content), lambda: content)])
    return {member.parts[-1]: member.read() for member in members}


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("padding", [b"", bytes(512)], ids=["plain", "padded"])
def test_every_stream_is_read(compress, padding):
    assert files_in(b"".join(map(compress, halves())) + padding) == SOURCES


def test_xz_may_have_padding_between_its_streams():
    assert files_in(bytes(4).join(map(lzma.compress, halves()))) == SOURCES


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_damaged_second_stream_is_not_taken_for_the_end(compress):
    first, second = map(compress, halves())
    with pytest.raises(TargetError, match=r"work\.tar is damaged") as refusal:
        files_in(first + b"?" + second[1:])
    assert refusal.value.status == "refused"
