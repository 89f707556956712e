"""The report as one HTML file, which needs no other file and no network."""

import base64
import re
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd

from .. import _core
from .._tables import with_error
from .sheet import Exhibit
from .study import Study
from .verdicts import RULE, VERDICTS, predicted_text

TITLE = "The Random Language Model, reproduced"
_ABOUT = (
    "The Random Language Model is an ensemble of context-free grammars with N hidden symbols and lognormal "
    "weights, at a temperature x = ε_d log N. This report simulates what two papers on it describe, tests "
    "the numbers of arXiv 2606.28105, and carries the simulations from N = 40 to N = 10⁹.",
    "Unless a caption says otherwise, grammars are sampled from the root down with normalised rules (the "
    "local measure), on Bernoulli trees of mean length 15. The quenched theory is randlang's own average "
    "over this ensemble. Bars are standard errors over grammars, and are often smaller than the markers. A "
    "thin vertical line marks x = 1/8, or the transition that the caption names.",
    "Each claim is tested as printed, at the setting shown. The page docs/corrections.md of randlang's "
    "manual says which parts of the papers we had, and what we amend.",
)
_NOTES = (
    "The text names the frozen exponents 0.15 and 0.5 without their temperatures. We chose x where they "
    "occur, so those two rows show only that they are reached. The numbers of a slope are those of its "
    "whole range. The energy is compared in the paper's variable, 2 − E_d/log N."
)
_QUICK = "This is the quick report: it has fewer and shorter corpora than the full one, and larger errors."


def _text(plain: str) -> str:
    """Escaped, with H_d as a subscript."""
    return re.sub(r"(?<=\b\w)_(\w{1,2})\b", r"<sub>\1</sub>", escape(plain))


def _embedded(path: Path, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"


def _download(path: Path, label: str) -> str:
    return f'<a download="{path.name}" href="{_embedded(path, "text/csv")}">{label}</a>'


def _claims(claims: pd.DataFrame, numbers: dict[str, int]) -> str:
    def row(one: dict[Any, Any]) -> str:
        values = predicted_text(one["predicted"]), with_error(one["measured"], one["error"]) or ""
        return (
            f"<tr><td>{_text(one['claim'])}<small>{_text(one['setting'])}</small></td>"
            + "".join(f'<td class="number">{value.replace("-", "−")}</td>' for value in values)
            + f'<td><span class="{one["verdict"].split()[-1]}">{one["verdict"]}</span>'
            + f"<small>{_text(one['where'])}</small></td>"
            + f'<td><a href="#{one["figure"]}">{numbers[one["figure"]]}</a></td></tr>'
        )

    head = '<th>claim</th><th class="number">predicted</th><th class="number">measured</th>'
    head += "<th>verdict</th><th>figure</th>"
    body = "\n".join(map(row, claims.to_dict("records")))
    return f'<div class="wide"><table><thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table></div>'


def _figure(name: str, exhibit: Exhibit, number: int, folder: Path) -> str:
    stem = folder / "figures" / name
    image, width = _embedded(stem.with_suffix(".png"), "image/png"), 100 * exhibit.figure.get_figwidth()
    return (
        f'<figure id="{name}"><h3>{number}. {_text(exhibit.title)}</h3>\n'
        f'<img src="{image}" width="{width:.0f}" alt="{escape(exhibit.title)}">\n'
        f"<figcaption>{_text(exhibit.caption)} "
        f"{_download(stem.with_suffix('.csv'), 'Data (CSV)')}</figcaption></figure>"
    )


def page(study: Study, claims: pd.DataFrame, sections: dict[str, dict[str, Exhibit]], folder: Path) -> str:
    """The figures and tables must already be in `folder`."""
    names = [name for section in sections.values() for name in section]
    numbers = {name: number for number, name in enumerate(names, 1)}
    counts = claims["verdict"].value_counts()
    tally = ", ".join(f"{name}: {counts.get(name, 0)}" for name in VERDICTS)
    grammars = sum(map(len, study.rows.values()))
    command = f"randlang reproduce --seed {study.seed}{' --quick' * study.quick}"
    links = "".join(f'<a href="#part{i}">{_text(title)}</a>' for i, title in enumerate(["Claims", *sections]))
    parts = [
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">',
        f"<title>{TITLE}</title>",
        f"<style>{files(__package__).joinpath('page.css').read_text('utf-8')}</style></head><body>",
        f"<h1>{TITLE}</h1><nav>{links}</nav>",
        *(f"<p>{_text(paragraph)}</p>" for paragraph in _ABOUT),
        f'<p class="note">{_QUICK}</p>' if study.quick else "",
        f'<h2 id="part0">Claims</h2><p>{_text(RULE)} Of {len(claims)} tests, {tally}. ',
        f"{_download(folder / 'claims.csv', 'claims.csv')}</p>",
        f"{_claims(claims, numbers)}<p>{_text(_NOTES)}</p>",
    ]
    for i, (title, section) in enumerate(sections.items(), 1):
        parts.append(f'<h2 id="part{i}">{_text(title)}</h2>')
        parts += [_figure(name, exhibit, numbers[name], folder) for name, exhibit in section.items()]
    parts.append(
        f"<footer>Made by randlang {_core.version} (sentence stream {_core.stream_version}) with "
        f"<code>{command}</code>, from {grammars:,} corpora and exact measurements. Beside this page, "
        "figures/ has each figure as PNG, PDF and CSV, and sweeps/ has the results of every "
        "grammar.</footer></body></html>\n"
    )
    return "\n".join(parts)
