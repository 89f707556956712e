import gzip
import io
import random
import sys

import pytest

from randlang import _files
from randlang._files import decode, read_text
from randlang.text import Text
from randlang.text.files import without_gutenberg

FRENCH = "L’été dernier, près de la rivière, le garçon a goûté à une crème brûlée. Où était sa sœur ?\n" * 40
RUSSIAN = "Вчера вечером мы с друзьями пошли к реке, чтобы посмотреть на закат и послушать птиц.\n" * 40


@pytest.mark.filterwarnings("ignore:.*not UTF-8")
@pytest.mark.parametrize(
    ("text", "encoding"),
    [(FRENCH, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")]
    + [(text, "cp1252") for text in ("niño", "café", "it’s in bed; it’s an inn")]
    + [(RUSSIAN, "utf-16"), ("", "utf-8")]
    # charset_normalizer misreads each of these.
    + [("ÿ¤§", "utf-8"), ("(S (N €5) (V b))\n", "utf-8"), ("S -> '±0.1'\n", "utf-8-sig")],
    ids=lambda value: value[:9],
)
@pytest.mark.parametrize("block", [1024, 1 << 20])
def test_encodings_are_found(text, encoding, block, monkeypatch):
    monkeypatch.setattr(_files, "_BLOCK", block)
    assert decode(text.encode(encoding), name="f") == (text, encoding.removesuffix("-sig"))


@pytest.mark.parametrize("plain", [0, 1021, 1022, 1023, 5000])
def test_the_first_character_that_is_not_ascii_settles_the_encoding(plain, monkeypatch):
    monkeypatch.setattr(_files, "_BLOCK", 1024)
    text = ("plain words\n" * 500)[:plain] + FRENCH
    with pytest.warns(UserWarning, match="f: not UTF-8: read as cp1252"):
        assert decode(text.encode("cp1252"), name="f") == (text, "cp1252")
    with pytest.raises(ValueError, match=f"byte {len(text.encode()) + 1} is not valid utf-8"):
        decode(text.encode() + b"\xe9 mixed", name="f")


@pytest.mark.parametrize(
    ("text", "encoding"), [(RUSSIAN, "cp1251"), (RUSSIAN, "koi8-r"), ("a b\n", "utf-16-le")], ids=range(3)
)
def test_other_encodings_must_be_given(text, encoding):
    with pytest.raises(ValueError, match="give its encoding"):
        decode(text.encode(encoding), name="f")
    assert decode(text.encode(encoding), name="f", encoding=encoding) == (text, encoding)


@pytest.mark.parametrize(
    ("data", "encoding", "cause"),
    [
        (FRENCH.encode() + b"\xff\n", None, f"byte {len(FRENCH.encode()) + 1} is not valid utf-8"),
        (b"\xe9", "utf-8", "byte 1 is not valid"),
        (b"a", "klingon", "unknown encoding"),
        (b"a", "zlib", "unknown encoding"),
        (bytes(range(256)) * 8, None, "not text"),
        (gzip.compress(FRENCH.encode())[:-20], None, "damaged gzip"),
    ],
    ids=range(6),
)
def test_bad_bytes_are_refused(data, encoding, cause, tmp_path):
    (tmp_path / "f").write_bytes(data)
    with pytest.raises(ValueError, match=cause):
        read_text(tmp_path / "f", encoding=encoding)


def test_gzip_folders_and_standard_input(tmp_path, monkeypatch):
    (tmp_path / "deep").mkdir()
    (tmp_path / "a.txt").write_text("one two")
    (tmp_path / "deep" / "b.txt.gz").write_bytes(gzip.compress(b"three two"))
    (tmp_path / ".hidden.txt").write_text("never")
    (tmp_path / "cover.png").write_bytes(b"\x89PNG\0")
    with pytest.warns(UserWarning, match="left out .*cover.png"):
        assert Text.read(tmp_path).most_common() == [("two", 2), ("one", 1), ("three", 1)]
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(gzip.compress(b"a b a"))))
    )
    assert Text.read("-").most_common() == [("a", 2), ("b", 1)]


def book(body, licence="Licence words.\n" * 1000):
    return (
        "The Project Gutenberg eBook of X\n*** START OF THE PROJECT GUTENBERG EBOOK A LONG\nTITLE ***\n"
        f"{body}\nEnd of the Project Gutenberg EBook of X\n\n"
        f"*** END OF THE PROJECT GUTENBERG EBOOK X ***\n{licence}"
    )


@pytest.mark.parametrize("piece", [1000, 70_001, 1 << 20])
@pytest.mark.parametrize("words", [3, 21_840, 70_000])
def test_gutenberg_wrappers_are_dropped_wherever_the_stream_is_cut(piece, words):
    closing = "subscribe to hear about\nnew eBooks.\n"
    text = book("first " * words) + book("second " * words, closing) + "plain " * words
    kept = "".join(without_gutenberg(text[i : i + piece] for i in range(0, len(text), piece)))
    assert kept.split() == ["first"] * words + ["second"] * words + ["plain"] * words


def test_a_text_that_only_speaks_of_gutenberg_is_kept_whole():
    text = "On archives.\nEnd of Project Gutenberg funding would be sad.\nThe rest is kept.\n"
    assert "".join(without_gutenberg([text])) == text


def test_broken_wrappers_lose_the_same_words_wherever_the_stream_is_cut():
    rng = random.Random(0)
    parts = [*book("x", "to hear about new eBooks.").splitlines(keepends=True), "*", "word " * 9000, "\r"]
    for _ in range(60):
        text, size = "".join(rng.choices(parts, k=20)), rng.randrange(500, 90_000)
        kept = "".join(without_gutenberg(text[i : i + size] for i in range(0, len(text), size)))
        assert kept.split() == "".join(without_gutenberg([text])).split()
