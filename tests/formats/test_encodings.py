"""Text is UTF-8, or has a byte-order mark, or has `encoding`. It may be packed with gzip."""

import gzip
import io
import subprocess

import pytest

import lakelet as ll

CZECH = "Datum;Částka;Příjemce\n2024-01-15;-12,50;Kavárna Růže\n"
FORMS = {"csv": "n,text\n1,plain\n2,{}\n", "jsonl": '{{"n": 1, "text": "plain"}}\n\n{{"n": 2, "text": "{}"}}\n'}


def load(project, *flags):
    command = [project.command, "load", "lake", "t", "data", *flags]
    return subprocess.run(command, cwd=project.folder, capture_output=True, text=True, timeout=300)


def test_a_legacy_encoding_is_not_guessed(project):
    project.write("data/a.csv", CZECH.encode("cp1250"))
    refusal = load(project)
    assert refusal.returncode == 1
    for phrase in ("a.csv, line 1", "convert the files to UTF-8", "if all of them", "--encoding windows-1252"):
        assert phrase in refusal.stderr
    assert load(project, "--encoding", "windows-1250").returncode == 0
    assert project.rows("SELECT Příjemce FROM t") == [("Kavárna Růže",)]


def test_the_hint_names_the_setting_of_a_file_source(project):
    project.write("data/a.csv", CZECH.encode("cp1250"))
    with project.open() as lake, pytest.raises(ll.InvalidInputError, match="line 1") as refusal:
        lake.add_source("t", ll.FileSource(project.folder / "data"))
    assert 'set encoding = "windows-1252" in the FileSource' in refusal.value.hint


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("encoding", "text"), [("windows-1252", "“€5 für Zoë”"), ("windows-1251", "Москва"), ("shift_jis", "東京")]
)
def test_a_source_is_refused_until_its_encoding_is_named(project, form, encoding, text):
    project.write(f"data/a.{form}", FORMS[form].format(text).encode(encoding))
    project.fails(f"a.{form}, line 3", "all of the source's files", 'set encoding = "windows-1252" in [sources.t]')
    project.configure(f'encoding = "{encoding}"')
    project.run()
    assert project.rows() == [(1, "plain"), (2, text)]


@pytest.mark.parametrize("settings", ["", 'encoding = "windows-1252"'])
def test_a_byte_order_mark_names_the_encoding_whatever_the_setting(project, settings):
    marked = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
    for encoding in marked:
        project.write(f"data/{encoding}.csv", "\ufefftext\nZoë 😀\n".encode(encoding))
    project.configure(settings)
    project.run()
    assert project.rows() == [("Zoë 😀",)] * len(marked)


@pytest.mark.parametrize("encoding", ["utf-16le", "utf-16be"])
@pytest.mark.parametrize("header", ["city", "город"])
def test_utf_16_with_no_mark_needs_the_setting(project, encoding, header):
    project.write("data/a.csv", f"{header}\nМосква\n".encode(encoding))
    project.fails("a.csv, line 1", "encoding", "utf-16le")
    project.configure(f'encoding = "{encoding}"')
    project.run()
    assert project.rows(f"SELECT {header} FROM t") == [("Москва",)]


@pytest.mark.parametrize(
    ("encoding", "mark", "fault"),
    [
        ("utf-8", "", b"\xe9\n"),
        ("utf-8", "", b"\xed\xa0\x80\n"),
        ("utf-8", "", "剑".encode()[:2]),
        ("utf-16le", "\ufeff", b"\x00\xd8\n\x00"),
        ("shift_jis", "", b"\x81\n"),
    ],
)
def test_the_line_of_a_late_fault_is_named(project, encoding, mark, fault):
    project.write("data/a.csv", (mark + "n,text\r\n" + "1,東京\r\n" * 100_000 + "2,").encode(encoding) + fault)
    project.configure(f'encoding = "{encoding}"')
    project.fails("a.csv, line 100002", "is not in the encoding")


def test_a_long_text_in_an_encoding_with_shifts(project):
    project.write("data/a.csv", ("n,text\n" + "".join(f"{n},東京a大阪\n" for n in range(50_000))).encode("iso-2022-jp"))
    project.configure('encoding = "iso-2022-jp"')
    project.run()
    assert project.rows() == [(n, "東京a大阪") for n in range(50_000)]


def named_member(text):
    out = io.BytesIO()
    with gzip.GzipFile("export.csv", "wb", fileobj=out) as member:
        member.write(text)
    return out.getvalue()


MEMBERS = [named_member(b"n\n1"), gzip.compress(b""), gzip.compress(b"2\n3\n")]


def test_gzip_members_are_one_text(project):
    project.write("data/a.csv.gz", b"".join(MEMBERS))
    project.run()
    assert project.rows() == [(3,), (12,)]


@pytest.mark.parametrize("kept_bytes", [1, 5, 13, -8, -1])
def test_a_gzip_member_that_is_cut_short_is_refused(project, kept_bytes):
    project.write("data/a.csv.gz", MEMBERS[0] + MEMBERS[2][:kept_bytes])
    project.fails("a.csv.gz", "cut short")


def test_what_follows_the_last_gzip_member_is_refused(project):
    project.write("data/a.csv.gz", MEMBERS[0] + b"2\n3\n")
    project.fails("a.csv.gz", "damaged")
