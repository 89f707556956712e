"""What the heading of a column of a curve means. A heading is understood whole, or not at all."""

import re

# Words that tell which run or which split a column is of, and nothing of its unit.
_SERIES = re.compile(
    r"val|valid|validation|test|train|training|eval|dev|held|out|heldout|mean|avg|average|lm|model|ours|baseline|none"
    r"|in|the|tiny|mini|small|medium|base|large|big|xl|(?:run|seed|model)\d*|\d+[mb]|gpt\d?|llama\d?|pythia|olmo\d?"
)
_ERROR = re.compile(
    r"\b(?:(?:standard |std )?(?:err|errors?|dev|deviation)|stderr|stdev|std|se|sem|sd|sigma|uncertainty)\b|±"
)
_LOSS = r"(?:(?:cross entropy|crossentropy|ce|xent|nll|negative log likelihood)(?: loss)?|loss)"
_AMOUNT = rf"(?:(?:{_LOSS}|entropy|surprisal|code ?length|l|l k) )?"
_PERPLEXITY = r"(?:perplexity|ppl)"
_TOKEN, _CHARACTER = r"(?:tok|tokens?)", r"(?:chars?|characters?)"
_NATS = rf"{_LOSS}|{_AMOUNT}nats?|(?:log|ln) ?{_PERPLEXITY}(?: nats)?"
_UNITS = {
    rf"(?:{_TOKEN} )?(?:{_NATS})(?: per {_TOKEN})?": "nats-per-token",
    rf"{_AMOUNT}(?:bits? per {_TOKEN}|bpt)|log2 {_PERPLEXITY}": "bits-per-token",
    rf"(?:{_LOSS}|{_AMOUNT}nats?) per {_CHARACTER}": "nats-per-character",
    rf"{_AMOUNT}(?:bits? per {_CHARACTER}|bpc)": "bits-per-character",
    rf"(?:{_TOKEN} )?{_PERPLEXITY}(?: per {_TOKEN})?": "perplexity",
}
_LOSS_WORD = (
    r"\b(?:loss|nats?|bits?|bp[cbt]|nll|ce|xent|(?:cross)?entropy|surprisal|(?:log)?(?:perplexity|ppl)"
    r"|code ?length|log ?(?:prob|likelihood)\w*)\b|^l(?: k)?$"
)
_LENGTH = r"(?:length|len|size|window)"
_CONTEXT = (
    rf"(?:(?:max|n|num) )?(?:(?:context|ctx|seq|sequence|input|prefix|block|window) ?{_LENGTH}"
    rf"|context|ctx|k|length|len|window|position|pos)(?:(?<=length) k)?(?: {_TOKEN})?|{_TOKEN} position"
)


def words(heading: str) -> str:
    """In lower case, without the words that only name a series."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|^(?:eval|val|test|train|valid\w*)/", " ", heading).replace(
        "/", " per "
    )
    found = " ".join(re.findall(r"[^\W_]+|[±%×*^]", spaced.lower()))
    return " ".join(
        word for word in _ERROR.sub("±", re.sub(r"^dev ", "", found)).split() if not _SERIES.fullmatch(word)
    )


def role(heading: str) -> str | None:
    """A column is a possible loss if it speaks of one: `unit` tells whether it is understood."""
    plain = words(heading)
    if "±" in plain:
        return "step_error" if plain == "step ±" else "error"
    if re.fullmatch(rf"{_CHARACTER} (?:per )?{_TOKEN}|cpt", plain):
        return "chars_per_token"
    if re.search(_LOSS_WORD, plain):
        return "loss"
    return "context" if re.fullmatch(_CONTEXT, plain) else None


def unit(heading: str) -> str | None:
    return next((unit for pattern, unit in _UNITS.items() if re.fullmatch(pattern, words(heading))), None)


def is_error_of(error: str, loss: str) -> bool:
    """Whether the first heading is the second with a word for an error added."""

    def parts(heading: str) -> set[str]:
        return {part for part in re.findall(r"[^\W_]+", heading.lower()) if not _ERROR.fullmatch(part)}

    return bool(parts(error) - {"standard"}) and parts(error) - {"standard"} <= parts(loss)
