"""The files that hold results and settings."""

import re

from . import Format

_DESCRIPTION = re.compile(r'\s*\{\s*"format":\s*"\w+",\s*"format_version"')

FORMATS = [
    Format(
        "description",
        "description",
        "the description of a corpus",
        recognise=_DESCRIPTION.match,
        advice="the corpus has the same name without .json",
    ),
    Format("toml", "setting", "a TOML file of settings", (".toml",)),
    Format("png", "figure", "a PNG image", (".png",), rb"\x89PNG"),
    Format("svg", "figure", "an SVG image", (".svg",)),
    Format("pdf", "figure", "a PDF file", (".pdf",), rb"%PDF-\d", advice="pdftotext extracts its text"),
]
