"""The files that hold results and settings."""

import re

from . import Format

_DESCRIPTION = re.compile(r'\s*\{\s*"format":\s*"\w+",\s*"format_version"')
_SIMULATION = re.compile(r'\s*\{\s*"format":\s*"randlang-simulation"')

FORMATS = [
    Format(
        "description",
        "description",
        "the description of a corpus",
        recognise=_DESCRIPTION.match,
        advice="the corpus has the same name without .json",
    ),
    # Its examples would pass for a user's documents.
    Format("simulation", "numbers", "the results of a simulation", recognise=_SIMULATION.match),
    Format("toml", "setting", "a TOML file of settings", (".toml",)),
    Format("png", "figure", "a PNG image", (".png",), rb"\x89PNG"),
    Format("svg", "figure", "an SVG image", (".svg",)),
    Format("pdf", "figure", "a PDF file", (".pdf",), rb"%PDF-\d", advice="pdftotext extracts its text"),
]
