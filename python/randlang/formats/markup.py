"""Web pages, TEI, Markdown, and the books and documents that are zip files of markup."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from . import Format, Source
from .prose import as_written

if TYPE_CHECKING:
    from zipfile import ZipFile

_PROLOGUE = r"(?is)(?:\s|<\?.*?\?>|<!--.*?-->|<!doctype(?!\s+html)[^\[>]*(?:\[.*?\]\s*)?>)*+"
_HTML_TAG = r"(?i)</(?:p|div|span|a|i|b|em|li|td|h\d)>|<br ?/?>|<p>|<(?:a href|img src|div class|speaker id)="
# What the training files of language models put around their texts, and fastText before them.
_MARKER = r"<\|\w+\|>|(?<!\S)(?:</?s>|<eos>|__label__\S+)(?!\S)"
_ZIP = rb"PK\x03\x04.{26}"
_AS_TEXT = "save it as plain text first"


def _is_html(head: str) -> bool:
    """A page, a collection of documents in SGML, or a text that is strewn with HTML's tags."""
    if re.match(_PROLOGUE + r"<(?:!doctype\s+html|html|head|body|meta|docs?|chapter\s+id)\b", head):
        return True
    tags = re.findall(_HTML_TAG, head) if not head.startswith("<?xml") else []
    return len(tags) >= (1 if head.startswith("<") else max(3, len(head) / 2000))


def _is_xml(head: str) -> bool:
    root = re.match(_PROLOGUE + r"<([a-z][\w:.-]*)(\s+[\w:-]+\s*=[^<>]*)?\s*>", head)
    # <s> and <unk> are words of language modellers.
    if not root or root[1] in ("svg", "s", "unk"):
        return False
    return bool(head.startswith("<?xml") or root[2] or re.search(r"</\w+>\s*</?\w", head))


def _is_marked(head: str) -> bool:
    """A text that only speaks of such markers has them inside its lines, or in blocks of code."""
    possible = ("<" in head or "__label__" in head) and "```" not in head
    return possible and bool(re.search(rf"(?m)^(?:{_MARKER})|(?:{_MARKER}) ?$", head))


def _read_marked(source: Source, **_: Any) -> Iterator[str]:
    return (re.sub(_MARKER, " ", line) + "\n" for line in source.lines())


def _read(dialect: str, source: Source, **_: Any) -> Iterator[str]:
    from . import _tags

    return _tags.text_of(source, getattr(_tags, dialect), source.name)


def without_html(text: str, name: str) -> str:
    """Texts that were gathered from the web often keep some tags."""
    if "<" not in text or not re.search(_HTML_TAG, text):
        return text
    from ._tags import HTML, text_of

    return "".join(text_of([text], HTML, name))


def _read_markdown(source: Source, **_: Any) -> Iterator[str]:
    from markdown_it import MarkdownIt

    from ._tags import HTML, text_of

    text = re.sub(r"\A--- *\n\w+:(?s:.*?)\n--- *\n", "", "".join(line + "\n" for line in source.lines()))
    return text_of([MarkdownIt().enable("table").render(text)], HTML, source.name)


def _read_zipped(
    dialect: str, members: Callable[["ZipFile"], list[str]], source: Source, **_: Any
) -> Iterator[str]:
    import zlib
    from xml.etree.ElementTree import ParseError
    from zipfile import BadZipFile, ZipFile

    from . import _tags

    try:
        with ZipFile(source.seekable()) as archive:
            if not (names := members(archive)):
                raise ValueError(f"{source.name} is {source.format.title} with no text, or locked by DRM")
            for member in names:
                # These formats allow no other encodings.
                data = archive.read(member)
                text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
                yield from _tags.text_of([text], getattr(_tags, dialect), f"{source.name}: {member}")
    except (
        BadZipFile,
        KeyError,
        ParseError,
        RuntimeError,
        EOFError,
        OSError,
        UnicodeError,
        zlib.error,
    ) as error:
        raise ValueError(f"{source.name} is {source.format.title} that is damaged: {error}") from None


def _chapters(book: "ZipFile") -> list[str]:
    """In the order of reading."""
    from urllib.parse import unquote
    from xml.etree.ElementTree import fromstring

    names = book.namelist()
    if "META-INF/encryption.xml" in names and b"html" in book.read("META-INF/encryption.xml"):
        return []
    if not (package := next((name for name in names if name.endswith(".opf")), None)):
        return sorted(name for name in names if name.endswith((".xhtml", ".html", ".htm")))
    root = fromstring(book.read(package))
    files = {item.attrib["id"]: unquote(item.attrib["href"]) for item in root.iterfind(".//{*}item")}
    spine = (files[place.attrib["idref"]] for place in root.iterfind(".//{*}itemref"))
    return [posixpath.normpath(posixpath.join(posixpath.dirname(package), file)) for file in spine]


def _zipped(
    name: str, title: str, magic: bytes, dialect: str, members: Callable[["ZipFile"], list[str]]
) -> Format:
    readers = {"text": partial(_read_zipped, dialect, members)}
    return Format(name, "document", title, (f".{name}",), _ZIP + magic, readers=readers, advice=_AS_TEXT)


FORMATS = [
    Format(
        "tei",
        "document",
        "a document in TEI or FictionBook XML",
        (".tei", ".fb2"),
        recognise=partial(re.match, _PROLOGUE + r"<(?:TEI|teiCorpus|bncDoc|FictionBook)\b"),
        readers={"text": partial(_read, "TEI")},
        advice=_AS_TEXT,
    ),
    Format(
        "html",
        "page",
        "a web page",
        (".html", ".htm", ".xhtml"),
        recognise=_is_html,
        readers={"text": partial(_read, "HTML")},
        advice=_AS_TEXT,
    ),
    Format(
        "markdown", "document", "a Markdown file", (".md",), readers={"text": _read_markdown}, advice=_AS_TEXT
    ),
    Format(
        "xml",
        "document",
        "an XML file",
        (".xml",),
        recognise=_is_xml,
        advice="--format tei takes the text of every element; trees must be converted to brackets",
    ),
    Format(
        "marked",
        "text",
        "a text with markers such as <|endoftext|>",
        recognise=_is_marked,
        readers={"text": _read_marked, "corpus": as_written},
    ),
    _zipped("epub", "an EPUB book", rb"mimetype.{0,64}application/epub", "HTML", _chapters),
    _zipped(
        "odt",
        "an OpenDocument text",
        rb"mimetype.{0,64}opendocument\.text",
        "OPENDOCUMENT",
        lambda _: ["content.xml"],
    ),
    _zipped(
        "docx",
        "a Word document",
        rb"(?:(?:\[Content_Types\]|_rels/|docProps/).*?" + _ZIP + rb")?word/",
        "WORD",
        lambda file: [
            n
            for part in ("document", "footnotes", "endnotes")
            if (n := f"word/{part}.xml") in file.namelist()
        ],
    ),
]
