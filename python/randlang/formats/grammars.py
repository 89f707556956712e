"""Grammars, as text and in binary. A reader gives the core's object; `start` replaces the start symbol."""

import re
import warnings
from itertools import islice

from .. import _core
from .._tables import printable
from . import Format, Source
from . import _layouts as layouts

Stored = _core.Grammar | _core.Language | _core.RuleLanguage

# Bytes of memory that one character of a grammar's text can turn into.
_BYTES_PER_CHARACTER = 40.0
_OUR_HEADER = "# randlang grammar"
# Notations that say more than a list of rules does, by a line that gives each away.
_NOT_READ = {
    r"^[^#\s]\S* \|\|\| ": "a synchronous grammar (Moses, Joshua or cdec)",
    r"^[^#\s]\w*\[[^]\n]*[=+-][A-Za-z?<'].*->": "a feature grammar",
    r"^[a-z]\w*(\(.*\))? *--> .*(\]|, \w+)\.\s*$": "a Prolog DCG",
    r"^#(JSGF|ABNF) ": "a speech grammar (JSGF or SRGS)",
    r"^\d+ (NONTERMINAL|UNARYRULE|BINARYRULE) ": "a file of counts for Collins's parser",
    r"^%%\s*$|^%token |^grammar \w+;|^start *: ": "the input of a parser generator (yacc, ANTLR or Lark)",
    r"^[\w<>-]+ *= .*;\s*$": "an EBNF grammar",
    r'^ *\{\s*"[^"\n]*"\s*:': "JSON with other text around it, or in another layout than Allen-Zhu and Li's",
    r"^\\data\\\s*$": "an n-gram model (ARPA)",
}


def parse(text: str, name: str, start: str | None = None) -> _core.RuleLanguage:
    """The grammar in a text of any layout. Useless symbols are named in warnings."""
    name = printable(name)
    _core.require_memory(_BYTES_PER_CHARACTER * len(text), f"the grammar in {name}")
    if layouts.has_weights_last(text, name):
        rules, slips = layouts.read_layout(text, name, layouts.WEIGHT_LAST), list[str]()
    else:
        rules, slips = _rules(text, name)
    language = started(rules, name, start, from_text=True)
    for line in slips + language.rule_list.warnings():
        warnings.warn(f"{name}: {printable(line)}", stacklevel=3)
    return language


def _rules(text: str, name: str) -> tuple[_core.RuleList, list[str]]:
    # What NLTK prints for a grammar has a line of its own on top.
    if title := re.match(r"Grammar with \d+ productions \(start state = (\S+)\)", text):
        text = f"%start {title[1]}{text[title.end() :]}"
    try:
        rules, slips = _core.read_rules(text.encode(), name)
    except ValueError:
        _refuse_by_name(text, name)
        if layout := layouts.layout_of(text):
            return layouts.read_layout(text, name, layout), []
        raise
    if rules.has_undefined() and not text.startswith(_OUR_HEADER):
        _refuse_by_name(text, name)
        rules = layouts.settle_undefined(rules, text, name)
    return rules, slips


def _refuse_by_name(text: str, name: str) -> None:
    for pattern, title in _NOT_READ.items():
        if re.search(pattern, text[: 1 << 14], re.MULTILINE):
            raise ValueError(f"{name} is {title}, which is not read: write rules like S -> NP 'word' [0.5]")


def started(
    rules: _core.RuleList, name: str, start: str | None, *, from_text: bool = False
) -> _core.RuleLanguage:
    make = _core.language_unless_tangled if from_text else _core.RuleLanguage
    if start is not None and not isinstance(start, str):
        raise ValueError(f"start must be the name of a symbol, not {start!r}")
    try:
        return make(rules if start is None else rules.with_start(printable(start)))
    except ValueError as error:
        raise ValueError(f"{name}: {printable(str(error))}") from None


def _read_text(source: Source, start: str | None = None) -> Stored:
    return parse(source.text(), source.name, start)


def _read_binary(source: Source, start: str | None = None) -> Stored:
    file = source.seekable()
    _core.require_memory(2.0 * file.seek(0, 2), source.name)
    file.seek(0)
    try:
        stored = _core.from_bytes(file.read())
    except ValueError as error:
        raise ValueError(f"{source.name}: {error}") from None
    if start is None:
        return stored
    if not isinstance(stored, _core.RuleLanguage):
        raise ValueError(f"{source.name}: a start symbol can be chosen only for a list of rules")
    return started(stored.rule_list, source.name, start)


def _first_lines(head: str) -> list[str]:
    return [line[:200] for _, line in islice(layouts.rule_lines(head), 20)]


def _has_arrows(head: str) -> bool:
    """Sentences may hold arrows too, so a quoted word or a weight must be there as well."""
    lines = [line for line in _first_lines(head) if line[0] not in "%|"]
    rules = [rule for line in lines if (rule := layouts.WEIGHT_AND_ARROW.fullmatch(line))]
    marked = any(rule["weight"] or re.search(r"\s'\S+'|\d\]$|\d\.\d+$", rule["body"]) for rule in rules)
    return head.startswith(_OUR_HEADER) or (marked and len(rules) == len(lines))


def _has_columns(head: str) -> bool:
    """Numbered verses and lists of counts begin with numbers too, so symbols must be seen to recur."""
    lines = _first_lines(head)
    layout = layouts.layout_of("\n".join(lines))
    rules = [rule for line in lines if layout and (rule := layout.fullmatch(line))]
    heads, bodies = {rule["head"] for rule in rules}, [rule["body"].split() for rule in rules]
    if not lines or len(rules) < len(lines) or not rules[0]["head"][0].isupper() or max(map(len, bodies)) > 9:
        return False
    is_lexicon = 2 * len(heads) <= len(rules) and all(
        len(body) == 1 and body[0][0].isalpha() for body in bodies
    )
    return is_lexicon or any(item.isupper() and item in heads for body in bodies for item in body)


_BINARY, _TEXT = {"grammar": _read_binary}, {"grammar": _read_text}
FORMATS = [
    Format("rlg", "grammar", "a binary grammar (.rlg)", (".rlg",), rb"\x89RLG", readers=_BINARY),
    Format("pcfg", "grammar", "a grammar", (".pcfg", ".cfg"), recognise=_has_arrows, readers=_TEXT),
    Format("gr", "grammar", "a grammar in columns", (".gr", ".lt"), recognise=_has_columns, readers=_TEXT),
]
