"""Compressed files and archives are read as their content, and leave nothing behind."""

import bz2
import gzip
import io
import json
import lzma
import os
import signal
import subprocess
import tarfile
import time
import zipfile
import zlib

import pytest

from tests.support.compression import compress, unpack_archive
from tests.support.ctf_fixtures import session
from tests.support.demo import info
from tests.support.fixtures import recording, trace_cmd_text
from tests.support.programs import ROOT, TRACELATHE, tracelathe


def tar(entries, mode="w"):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode) as archive:
        for name, content in entries:
            entry = tarfile.TarInfo(name)
            if isinstance(content, bytes):
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
            else:
                entry.type, entry.linkname = content
                archive.addfile(entry)
    return out.getvalue()


def zipped(entries):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries:
            archive.writestr(name, content)
    return out.getvalue()


PACKERS = {
    "gzip": gzip.compress,
    "xz": lzma.compress,
    "bzip2": bz2.compress,
    "zstd": lambda raw: compress("zstd", raw),
    "tar": lambda raw: tar([("run/trace", raw)]),
    "tar.gz": lambda raw: tar([("README", b"A trace.\n"), ("./a/b", raw), ("z", b"")], "w:gz"),
    "zip": lambda raw: zipped([("Müller/trace", raw), ("logo.png", b"\x89PNG\0\0")]),
    "gzip in zip": lambda raw: zipped([("trace.gz", gzip.compress(raw))]),
}
TEXT = "".join(
    f"            bash-7     [000] .....     1.{i:06}: tick: n={i * i}\n" for i in range(20000)
)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The program's temporary folder, which must be empty at the end."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    yield folder
    assert not list(folder.iterdir())


@pytest.fixture
def packed(tmp_path, scratch):
    return tmp_path / "packed"


@pytest.mark.parametrize("packer", PACKERS)
def test_content_is_read(packer, packed):
    packed.write_bytes(PACKERS[packer](recording("date").read_bytes()))
    assert tracelathe("report", packed).out == trace_cmd_text("date.dat")
    piped = tracelathe("report", "-", input=PACKERS[packer](TEXT.encode()))
    assert (piped.out, piped.err) == (TEXT, "")


def test_traces_of_one_archive_merge_under_their_names(packed, scratch):
    packed.write_bytes(tar([("x/one.txt", TEXT.encode()), ("two.txt", TEXT.encode())]))
    text = tracelathe("info", packed).out
    assert f"{packed}/x/one.txt\n" in text
    assert f"{packed}/two.txt\n" in text
    assert str(scratch) not in text
    assert json.loads(tracelathe("info", "--format=json", packed).out)["events"] == 40000


def test_entries_stay_inside(packed, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "kept").write_text("kept")
    entries = [
        ("../../outside/dots", b"x"),
        (f"{outside}/absolute", b"x"),
        ("link", (tarfile.SYMTYPE, str(outside))),
        ("link/through", b"x"),
        ("hard", (tarfile.LNKTYPE, str(outside / "kept"))),
        ("hard", b"x"),
        ("device", (tarfile.CHRTYPE, "")),
        ("fifo", (tarfile.FIFOTYPE, "")),
        ("trace", TEXT.encode()),
    ]
    packed.write_bytes(tar(entries))
    result = tracelathe("report", packed)
    assert result.out == TEXT
    assert "left out 5 entries" in result.err
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"kept": "kept"}


def test_bomb_is_refused(packed):
    packed.write_bytes(compress("zstd", b"bomb" * (1 << 20)) * 100)
    result = tracelathe.run("report", packed)
    assert result.status == 1
    assert f"{packed}: it unpacks to more than 256 MiB plus 200 times its size" in result.err


def test_endless_nesting_is_refused(packed):
    packed.write_bytes(zipped([("a", zipped([("b", zipped([("c", zipped([("d", b"x")]))]))]))]))
    result = tracelathe.run("report", packed)
    assert result.status == 1
    assert f"{packed}/a/b/c is packed more than 3 times" in result.err


@pytest.mark.parametrize("packer", ["gzip", "xz", "zstd", "tar", "tar.gz", "zip"])
def test_cut_file_gives_its_whole_lines(packer, packed, scratch):
    whole = PACKERS[packer](TEXT.encode())
    packed.write_bytes(whole[: len(whole) * 3 // 4])
    result = tracelathe.run("report", packed)
    assert result.status == 3
    assert TEXT.startswith(result.out)
    assert len(result.out) > len(TEXT) / 2
    assert str(packed) in result.err
    assert "cannot be unpacked further" in result.err
    assert str(scratch) not in result.err


def test_small_cut_gzip_gives_all_that_it_holds(packed):
    cut = gzip.compress(TEXT[:5000].encode())[:-100]
    packed.write_bytes(cut)
    intact = zlib.decompressobj(wbits=31).decompress(cut).decode()
    result = tracelathe.run("report", packed)
    assert (result.status, result.out) == (3, intact[: intact.rindex("\n") + 1])


@pytest.mark.parametrize("packer", ["gzip", "tar.gz"])
def test_wrong_checksum_is_damage(packer, packed):
    raw = bytearray(PACKERS[packer](TEXT.encode()))
    raw[-6] ^= 1
    packed.write_bytes(raw)
    result = tracelathe.run("report", packed)
    assert result.status == 3
    assert "corrupt gzip data" in result.err


def test_too_many_packed_files_are_refused(packed):
    packed.write_bytes(tar([(f"{i}.gz", gzip.compress(b"x")) for i in range(300)]))
    result = tracelathe.run("report", packed)
    assert result.status == 1
    assert "more than 100000 entries" in result.err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (tar([("a", b"words\n"), ("b", b"more\n")]), "there is no trace in"),
        (gzip.compress(b""), "there is no trace in"),
        (gzip.compress(b"words\n"), "no trace"),
    ],
    ids=["tar", "empty", "text"],
)
def test_no_trace_inside(content, message, packed):
    packed.write_bytes(content)
    result = tracelathe.run("report", packed)
    assert result.status == 1
    assert message in result.err
    assert str(packed) in result.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_after_a_signal(number, packed, scratch):
    packed.write_bytes(gzip.compress(TEXT.encode() * 3, 1))
    command = [str(TRACELATHE), "report", str(packed)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        assert process.stdout
        assert process.stdout.read(1)
        (folder,) = scratch.iterdir()
        assert folder.stat().st_mode & 0o777 == 0o700
        os.killpg(process.pid, number)
    deadline = time.monotonic() + 10
    while folder.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not folder.exists()


@pytest.mark.parametrize("perf_folder", ["run", "run/perf.data"])
def test_perf_directory_beside_other_traces(perf_folder, packed):
    perf = unpack_archive(ROOT / "tests/fixtures/perf/recordings.tar.zst") / "threads.perf"
    parts = {perf_folder: perf, "run/lttng": session("lttng-ust")}
    with tarfile.open(packed, "w") as archive:
        for name, folder in parts.items():
            archive.add(folder, name)
    found = info(packed, "--ts-offset=0")
    assert found["events"] == sum(info(folder)["events"] for folder in parts.values())
    assert f"{packed}/{perf_folder}/data" in [trace["path"] for trace in found["traces"]]


def test_unreadable_folder_costs_only_itself(packed, scratch):
    packed.write_bytes(tar([("ctf/metadata", b"/* CTF 1.8 */ trace {"), ("trace", TEXT.encode())]))
    result = tracelathe.run("report", packed)
    assert (result.status, result.out) == (3, TEXT)
    assert f"{packed}/ctf/metadata" in result.err
    assert str(scratch) not in result.err


def test_messages_about_ctf_name_the_archive(packed, scratch, tmp_path):
    (tmp_path / "metadata").write_text("/* CTF 1.8 */ trace {")
    with tarfile.open(packed, "w") as archive:
        archive.add(session("lttng-kernel-discarded"), "run")
        archive.add(tmp_path / "metadata", "run/broken/metadata")
    result = tracelathe.run("report", packed)
    assert f'within stream "{packed}/run/kernel/' in result.err
    assert f"{packed}/run/broken/metadata" in result.err
    assert str(scratch) not in result.err
