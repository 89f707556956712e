"""What tells trainers a language's tokens: nanoGPT's meta.pkl, and Hugging Face's tokenizer."""

import json
import pickle
from pathlib import Path

from .. import _core
from .._files import StrPath
from .._outputs import MARK, check_output, output_folder
from ..formats.corpus_lines import require_distinct
from ..formats.derivations import IN_LINES
from ..language import Language

END, PAD = "<|end|>", "<|pad|>"
_BYTES_A_WORD = 400.0


def nanogpt_meta(language: Language) -> bytes:
    """nanoGPT's sample.py joins the entries of `itos`, and looks up its prompt's characters in `stoi`."""
    words = _spelled_words(language)
    itos = dict(enumerate([*(f"{word} " for word in words), "\n"]))
    stoi = {text: token for token, text in itos.items()}
    # With longer words, the prompt "12" would be read as two.
    if all(len(word) == 1 for word in words):
        stoi |= {word: token for token, word in enumerate(words)}
    return pickle.dumps({"origin": MARK.decode(), "vocab_size": len(itos), "itos": itos, "stoi": stoi}, 4)


def token_numbers(language: Language) -> dict[str, int]:
    """The tokenizer's vocabulary. Padding is not the end token, which collators would then never teach."""
    words = _spelled_words(language)
    require_distinct(language.word_names or (), IN_LINES)
    if clash := next((word for word in words if END in word or PAD in word), None):
        raise ValueError(f"the word {clash!r} would be taken for a special token of the tokenizer")
    return {word: token for token, word in enumerate([*words, END, PAD])}


def tokenizer_json(language: Language) -> str:
    """In the format of the tokenizers library. It puts the start token first, and refuses unknown words."""
    numbers = token_numbers(language)
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False) | {"special": True}
    start = {"SpecialToken": {"id": END, "type_id": 0}}
    first, second = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
    tokenizer = {
        "version": "1.0",
        "added_tokens": [{"id": numbers[name], "content": name} | flags for name in (END, PAD)],
        "pre_tokenizer": {
            "type": "Split",
            "pattern": {"Regex": r"[\x00- ]+"},
            "behavior": "Removed",
            "invert": False,
        },
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [start, first],
            "pair": [start, first, start, second],
            "special_tokens": {END: {"id": END, "ids": [numbers[END]], "tokens": [END]}},
        },
        "model": {"type": "WordLevel", "unk_token": MARK.decode(), "vocab": numbers},
    }
    return json.dumps(tokenizer)


TOKENIZER_OPTIONS = {
    "bos_token": END,
    "eos_token": END,
    "pad_token": PAD,
    "model_input_names": ["input_ids", "attention_mask"],
    "clean_up_tokenization_spaces": False,
}


def tokenizer_files(language: Language, folder: StrPath) -> dict[Path, bytes]:
    """What `AutoTokenizer` loads from a folder, by paths that may be written."""
    config = {"origin": MARK.decode(), "tokenizer_class": "PreTrainedTokenizerFast"} | TOKENIZER_OPTIONS
    texts = {
        output_folder(folder) / "tokenizer.json": tokenizer_json(language),
        output_folder(folder) / "tokenizer_config.json": json.dumps(config, indent=2),
    }
    for path in texts:
        check_output(path, ".json", mark=MARK)
    return {path: f"{text}\n".encode() for path, text in texts.items()}


def _spelled_words(language: Language) -> list[str]:
    """As a corpus of text spells them."""
    size = language.vocabulary_size
    _core.require_memory(_BYTES_A_WORD * size, f"a table of {size:,} words")
    return [word.translate(IN_LINES) for word in language.word_names or map(str, range(size))]
