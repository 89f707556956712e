"""Binary files that users hold and randlang does not read. They are known so as to be refused by name."""

from . import Format

_EXPORT = "save it as plain text first"
_UNPACK = "unpack it first"
_ZIP = rb"PK\x03\x04.{26}"


def _refused(name: str, kind: str, title: str, suffixes: str, magic: bytes, advice: str = "") -> Format:
    return Format(name, kind, title, tuple(suffixes.split()), magic, advice=advice)


FORMATS = [
    _refused(
        "opendocument", "document", "an OpenDocument file", ".odt .ods .odp", _ZIP + b"mimetype", _EXPORT
    ),
    # Any other zip file that compressed.py leaves.
    _refused(
        "office",
        "document",
        "a Microsoft Office file (Word, Excel or PowerPoint)",
        ".docx .xlsx .pptx .xls .ppt",
        _ZIP + rb"|\xd0\xcf\x11\xe0",
        "save it as plain text or CSV first",
    ),
    _refused("rtf", "document", "an RTF document", ".rtf", rb"\{\\rtf\d", _EXPORT),
    _refused("postscript", "document", "a PostScript file", ".eps", rb"%!PS", "convert it with ps2ascii"),
    _refused("djvu", "document", "a DjVu book", ".djvu", rb"AT&TFORM", "convert it with djvutxt"),
    _refused("kindle", "document", "a Kindle book", ".mobi .azw3", rb".{60}BOOKMOBI", _EXPORT),
    _refused("tar", "archive", "a tar archive", ".tar .tgz", rb".{257}ustar(\x00|  \x00)", _UNPACK),
    _refused("7z", "archive", "a 7z archive", ".7z", rb"7z\xbc\xaf\x27\x1c", _UNPACK),
    _refused("rar", "archive", "a RAR archive", ".rar", rb"Rar!\x1a\x07", _UNPACK),
    _refused("compress", "archive", "a compressed .Z file", ".z", rb"\x1f\x9d", _UNPACK),
    _refused("lzip", "archive", "an lzip file", ".lz", rb"LZIP\x01", _UNPACK),
    _refused("brotli", "archive", "a Brotli file", ".br", b"", _UNPACK),
    _refused(
        "image",
        "picture",
        "an image",
        ".jpg .jpeg .gif .tif .tiff .webp",
        rb"\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP",
    ),
    _refused("numpy", "array", "a NumPy array", ".npy .npz", rb"\x93NUMPY"),
    _refused("hdf5", "array", "an HDF5 file", ".h5 .hdf5", rb"\x89HDF\r\n"),
    _refused("pickle", "array", "a Python pickle", ".pkl .pickle", rb"\x80[\x02-\x05]"),
    _refused(
        "weights", "model", "a model's weights", ".safetensors .gguf .pt .pth", rb"GGUF.\x00|..\x00{6}\{"
    ),
    _refused("sqlite", "database", "an SQLite database", ".sqlite", rb"SQLite format 3\x00", _EXPORT),
    _refused("program", "program", "a compiled program", "", rb"\x7fELF"),
]
