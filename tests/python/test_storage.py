"""The binary format, pickling, and dense languages written as rules."""

import copy
import pickle
import struct
import zlib

import numpy as np
import pytest

import randlang as rl


def stored_grammar():
    X = np.arange(8.0).reshape(2, 2, 2) / 4
    X[1, 0, 1] = -np.inf
    return rl.Grammar.from_log_weights(X, [[0, -1, -2], [-np.inf, 0.5, 0.25]])


def random_grammar():
    return rl.Grammar.random(N=10**9, x=0.03, T=1000, y=0.05, seed=2**64 - 1)


# tests/data/format1 holds each of these as the first release saved it.
LANGUAGES = {
    "random": lambda: rl.Language(random_grammar(), trees=rl.Bernoulli(p_emit=0.625), root=7),
    "balanced": lambda: rl.Language(stored_grammar(), trees=rl.Balanced(depth=2), root=[0.25, 0.75]),
    "global": lambda: rl.Language(
        stored_grammar(), trees=rl.FixedLength(length=5), root="uniform", measure="global"
    ),
    "rules": lambda: rl.Language.from_text("%start S\nÉ -> 'é' |\nS -> É S 'b' [1] | 'a' [3] | É [0]"),
}


@pytest.mark.parametrize("name", LANGUAGES)
def test_a_language_survives_saving_and_pickling(name, tmp_path):
    language = LANGUAGES[name]()
    language.save(tmp_path / "any name")
    language.write(tmp_path / "by suffix.rlg")
    copies = [rl.Language.read(path) for path in tmp_path.iterdir()]
    for other in *copies, pickle.loads(pickle.dumps(language)), copy.deepcopy(language):
        assert other.parameters() == language.parameters()
        assert other.to_bytes() == language.to_bytes()
        assert np.array_equal(other.sample(50).tokens, language.sample(50).tokens)


@pytest.mark.parametrize("name", LANGUAGES)
def test_version_1_files_still_load(name, data):
    path = data / "format1" / f"{name}.rlg"
    assert rl.Language.load(path).to_bytes() == LANGUAGES[name]().to_bytes() == path.read_bytes()


def test_the_documented_layout_of_a_random_grammar(tmp_path):
    random_grammar().save(tmp_path / "g.rlg")
    body = b"\x89RLG\r\n\x1a\n" + struct.pack("<IQBqdqdQ", 1, 65, 1, 10**9, 0.03, 1000, 0.05, 2**64 - 1)
    assert (tmp_path / "g.rlg").read_bytes() == body + struct.pack("<I", zlib.crc32(body))
    assert rl.Grammar.load(tmp_path / "g.rlg").parameters() == random_grammar().parameters()


@pytest.mark.parametrize("grammar", [stored_grammar(), rl.Grammar.from_log_weights(np.ones((3, 3, 3)))])
def test_a_grammar_keeps_every_bit(grammar, tmp_path):
    grammar.save(tmp_path / "g")
    for other in (
        rl.Grammar.load(tmp_path / "g"),
        pickle.loads(pickle.dumps(grammar)),
        rl.Language.read(tmp_path / "g").grammar,
    ):
        assert other.T == grammar.T
        assert np.array_equal(other.log_weights(), grammar.log_weights())
        assert np.array_equal(other.log_word_weights(), grammar.log_word_weights())


def test_every_cut_and_every_changed_byte_is_refused(tmp_path):
    good, path = LANGUAGES["rules"]().to_bytes(), tmp_path / "bad.rlg"
    for i in range(len(good)):
        for bad in good[:i], good[:i] + bytes([good[i] ^ 16]) + good[i + 1 :]:
            path.write_bytes(bad)
            with pytest.raises(ValueError, match=r"bad\.rlg: .*(cut short|damaged|version|not a binary)"):
                rl.Language.read(path)


def test_the_wrong_kind_of_file(tmp_path, data):
    (tmp_path / "p").write_bytes(pickle.dumps(stored_grammar()))
    with pytest.raises(ValueError, match="is a Python pickle, not a grammar"):
        rl.Grammar.load(tmp_path / "p")
    with pytest.raises(ValueError, match="holds a list of rules"):
        rl.Grammar.load(data / "format1/rules.rlg")
    with pytest.raises(ValueError, match="only for a list of rules"):
        rl.Language.read(data / "format1/random.rlg", start="S")


@pytest.mark.parametrize("trees", [rl.Bernoulli(mean_length=3), rl.Balanced(depth=2), rl.Balanced(depth=0)])
@pytest.mark.parametrize("root", [1, "uniform"])
@pytest.mark.parametrize("T", [None, 5])
@pytest.mark.filterwarnings("ignore:.*unreachable")
def test_a_dense_language_as_text(trees, root, T, tmp_path):
    dense = rl.Language(rl.Grammar.random(N=3, x=0.01, T=T, seed=4), trees=trees, root=root)
    dense.write(tmp_path / "g.pcfg")
    listed = rl.Language.read(tmp_path / "g.pcfg")
    sentences = [sentence for sentence in dense.sample(40) if len(sentence) < 12]
    assert listed.log_prob(sentences) == pytest.approx(dense.log_prob(sentences), abs=1e-4)
    assert listed.mean_length == pytest.approx(dense.mean_length)


def test_words_keep_their_numbers_in_text():
    language = rl.Language(rl.Grammar.from_log_weights(np.zeros((1, 1, 1)), [[-np.inf, 0, 1]]))
    assert rl.Language.from_text(language.to_text()).word_names == ("0", "1", "2")


@pytest.mark.parametrize("name", ["random", "global"])
def test_what_has_no_text_form_leaves_the_old_file(name, tmp_path):
    (tmp_path / "g.pcfg").write_text("old")
    with pytest.raises(ValueError, match=r"\.rlg"):
        LANGUAGES[name]().write(tmp_path / "g.pcfg")
    assert (tmp_path / "g.pcfg").read_text() == "old"
