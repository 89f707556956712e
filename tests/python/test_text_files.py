import gzip
import io
import random
import sys

import pytest

from randlang.text import Text
from randlang.text.gutenberg import without_gutenberg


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


@pytest.mark.parametrize("words", [3, 40_000])
@pytest.mark.parametrize("licence", ["", "Licence words.\n", "See www.gutenberg.org for more.\n"])
def test_a_story_before_or_after_a_book_is_kept(words, licence):
    text = (
        "story " * words + "\ufeff" + book("\nProduced by Ann\nand Bo\n\nbook", licence) + "\nstory" * words
    )
    kept = "".join(without_gutenberg(text[i : i + 9000] for i in range(0, len(text), 9000)))
    assert kept.replace("\ufeff", "").split() == ["story"] * words + ["book"] + ["story"] * words
