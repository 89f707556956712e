"""Opening users' files: encodings, compression, and formats that are refused by name."""

import bz2
import gzip
import io
import lzma
import pickle
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import randlang as rl
from randlang import formats
from randlang.formats import _source

FRENCH = "L’été dernier, près de la rivière, le garçon a goûté à une crème brûlée. Où était sa sœur ?\n" * 40
RUSSIAN = "Вчера вечером мы с друзьями пошли к реке, чтобы посмотреть на закат и послушать птиц.\n" * 40
HEBREW = "אתמול בערב הלכנו עם חברים אל הנהר כדי לראות את השקיעה ולשמוע את הציפורים.\n" * 20
CHINESE = "昨天晚上我和朋友们一起去河边看日落，听鸟儿唱歌，然后回家吃饭。\n" * 20
CZECH = "Včera večer jsme šli s přáteli k řece, abychom viděli západ slunce a slyšeli ptáky, že ano.\n" * 20


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def decode(data, encoding=None, name="f"):
    Path(name).write_bytes(data)
    with formats.open_any(name, encoding=encoding) as source:
        return source.text(), source.encoding


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(data):
    packed, member = io.BytesIO(), tarfile.TarInfo("a.txt")
    member.size = len(data)
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def saved_array():
    np.save(data := io.BytesIO(), np.arange(5))
    return data.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "lz4": lambda data: pa.compress(data, "lz4", asbytes=True),
    "zip": lambda data: zipped({"d/": "", "d/a.txt": data, "__MACOSX/d/._a.txt": "\0"}),
}


@pytest.mark.filterwarnings("ignore:.*not UTF-8")
@pytest.mark.parametrize(
    ("text", "encoding"),
    [(FRENCH, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")]
    + [(text, "cp1252") for text in ("niño", "café", "it’s in bed; it’s an inn", "(S (N niño) (V corre))")]
    + [(RUSSIAN, name) for name in ("utf-16", "cp1251", "koi8-r", "cp866")]
    + [(HEBREW, "cp1255"), (CHINESE, "gbk"), (CZECH, "cp1250"), (CZECH, "iso8859-2"), ("", "utf-8")]
    + [("ÿ¤§", "utf-8"), ("(S (N €5) (V b))\n", "utf-8"), ("S -> '±0.1'\n", "utf-8-sig")],
    ids=lambda value: value[:9],
)
@pytest.mark.parametrize("block", [1024, 1 << 20])
def test_encodings_are_found(text, encoding, block, monkeypatch):
    monkeypatch.setattr(_source, "_BLOCK", block)
    assert decode(text.encode(encoding))[0] == text


def test_polish_has_the_words_that_it_has_in_utf8(data):
    path = data / "cases/51_polish_cp1250.txt"
    with pytest.warns(UserWarning, match="read as cp1250"):
        assert rl.text.Text.read(path).tokens == 102


@pytest.mark.parametrize("plain", [0, 1021, 1022, 1023, 250_000])
def test_the_first_character_that_is_not_ascii_settles_the_encoding(plain, monkeypatch):
    monkeypatch.setattr(_source, "_BLOCK", 1024 if plain < 1024 else 1 << 18)
    text = ("plain words\n" * 30_000)[:plain] + CZECH
    with pytest.warns(UserWarning, match="f: not UTF-8: read as cp1250"):
        assert decode(text.encode("cp1250")) == (text, "cp1250")
    with pytest.raises(ValueError, match=f"byte {len(text.encode()) + 1} is not valid utf-8"):
        decode(text.encode() + b"\xe9 mixed")


def test_utf16_without_a_mark_must_be_named():
    with pytest.raises(ValueError, match="give its encoding"):
        decode("a b\n".encode("utf-16-le"))
    assert decode("a b\n".encode("utf-16-le"), "utf-16-le")[0] == "a b\n"


@pytest.mark.parametrize(
    ("data", "encoding", "cause"),
    [
        (b"\xe9", "utf-8", "byte 1 is not valid"),
        (b"a", "klingon", "unknown encoding"),
        (b"a", "zlib", "unknown encoding"),
        (bytes(range(256)) * 8, None, "not text"),
        (bytes(range(256)) * 8, "latin-1", "not text"),
        (np.arange(100, 400, dtype="u2").tobytes(), None, "not text"),
    ],
    ids=range(6),
)
def test_bad_bytes_are_refused(data, encoding, cause):
    with pytest.raises(ValueError, match=cause):
        decode(data, encoding)


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_compressed_file_is_read_as_what_it_holds(suffix, monkeypatch):
    text = FRENCH * 100
    packed = PACKERS[suffix](text.encode())
    assert decode(packed)[0] == decode(packed, "utf-8", f"f.txt.{suffix}")[0] == text
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(packed))))
    assert formats.read_text("-") == text
    with pytest.raises(ValueError, match=r"damaged|cannot be opened"):
        decode(packed[:-20])


@pytest.mark.parametrize(
    ("data", "title"),
    [
        (b"%PDF-1.7\nwords that are not prose\n", "a PDF file"),
        (gzip.compress(b"%PDF-1.4\n"), "a PDF file"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.xml": "a"}), "Microsoft Office"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "Microsoft Office"),
        (
            zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": ""}),
            "OpenDocument",
        ),
        (zipped({"a.txt": "a", "b.txt": "b"}), "zip archive of 2 files"),
        (rb"{\rtf1\ansi words}", "RTF"),
        (tarred(b"words"), "tar archive"),
        (b"7z\xbc\xaf\x27\x1c", "7z archive"),
        (b"\x89PNG\r\n", "PNG image"),
        (saved_array(), "NumPy array"),
        (pickle.dumps(["a"]), "pickle"),
        (rl.Language.from_text("S -> 'a'").to_bytes(), "grammar"),
    ],
    ids=range(13),
)
@pytest.mark.parametrize("encoding", [None, "latin-1"])
def test_binary_files_are_refused_by_their_format_whatever_they_are_called(data, title, encoding):
    Path("f.txt").write_bytes(data)
    for read in rl.text.Text.read, rl.text.Treebank.read, rl.read_corpus, formats.read_text:
        with pytest.raises(ValueError, match=f"f.txt is .*{title}"):
            read("f.txt", encoding=encoding)


@pytest.mark.parametrize("text", ["PK is a name\n", "BZh9 was typed\n", "PAR1 and PAR2\n", "GGUF models\n"])
def test_words_that_start_like_a_signature_are_text(text):
    assert decode(text.encode())[0] == text


@pytest.mark.parametrize("name", ["europarl.pt", "tatoeba.br", "part.z"])
def test_a_suffix_alone_does_not_make_a_text_binary(name):
    Path(name).write_text("as corujas piam\n")
    assert rl.text.Text.read(name).tokens == 3 and rl.read_corpus(name) == [["as", "corujas", "piam"]]
    Path(name).write_bytes(b"\x1b\x03\x00\xf8")
    with pytest.raises(ValueError, match=f"{name} is an? "):
        rl.text.Text.read(name)


def test_lines_are_the_same_wherever_the_blocks_end(monkeypatch):
    text = "a\r\n\rbé\n" + "long " * 20 + "\r\n\r\nlast\r"
    Path("f").write_bytes(text.encode())
    for block in range(3, 12):
        monkeypatch.setattr(_source, "_BLOCK", block)
        with formats.open_any("f") as source:
            assert list(source.lines()) == text.splitlines()


def test_an_endless_line_is_refused_before_it_is_all_read(cli, data, monkeypatch):
    class Endless(io.RawIOBase):
        given = 0

        def readinto(self, buffer):
            buffer[:] = b"a" * len(buffer)
            self.given += len(buffer)
            assert self.given < 50e6
            return len(buffer)

    monkeypatch.setattr(sys, "stdin", type("Stdin", (), {"buffer": Endless()}))
    assert "line 1: it has more than" in cli("score", data / "cases/26_one_word_and_eos.pcfg", "-").err


def test_a_name_cannot_steer_the_terminal(cli):
    for command in "sample", "text", "treebank":
        result = cli(command, "\x1b[2Jgone")
        assert result.status == 2 and "\x1b" not in result.err and r"\x1b[2Jgone" in result.err


@pytest.mark.parametrize(
    ("use", "spared"), [("randlang.Language", "chardet"), ("import randlang.cli", "numpy")]
)
def test_importing_randlang_loads_no_format(use, spared):
    code = f"import sys, randlang; {use}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {spared, "pyarrow", "randlang.formats"} & set(loaded)


def test_a_small_corpus_needs_neither_pandas_nor_the_other_formats(tmp_path):
    code = """
import sys, randlang as rl
from randlang.cli import main
main("sample -N 3 -x 0.1".split())
assert "randlang.formats.text_tables" not in sys.modules
main("sample -N 3 -x 0.1 --derivations -o c.arrow".split())
assert len(rl.read_corpus("c.arrow")) == 10 and "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, capture_output=True)
