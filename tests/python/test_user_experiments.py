"""Users' own ensembles and observables, and when their results may be reused."""

import json
import os
import pickle
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import randlang as rl
from randlang._fingerprint import fingerprint
from randlang.sweeps import averages

SMALL = {"tokens": 200, "grammars": 3}


@dataclass(frozen=True)
class Zipf:
    N: int
    bias: float = 1.0
    shape: str = "flat"

    def draw(self, seed):
        np.random.seed(seed % 2**32)
        words = np.random.normal(size=(self.N, 9)) * 0.1 - self.bias * np.log(np.arange(1, 10))
        return rl.Language(rl.Grammar.from_log_weights(np.random.normal(size=(self.N,) * 3), words))

    def predict(self, quantity, method, size):
        return size["tokens"] if (quantity, method) == ("words_seen", "quenched") else None


def longest(language, corpus):
    return np.diff(corpus.offsets).max()


def words_seen(language, corpus):
    return len(corpus.tokens)


@pytest.mark.parametrize("size", [{"tokens": 300}, {"sentences": 7}, {"branchings": 90}])
def test_an_observable_sees_the_corpus_that_was_measured(tmp_path, size):
    given = {"N": 5, "x": 0.1, "grammars": 3, "seed": 2, **size}
    own = {"words_seen": words_seen, "its_seed": lambda language, _: language.grammar.seed % 1000}
    frame = rl.sweep(**given, observables=own, out=tmp_path / "own")
    assert frame["words_seen"].equals(frame["sampled_tokens"])
    assert list(frame["its_seed"]) == list(frame["grammar_seed"] % 1000)
    plain = rl.sweep(**given, out=tmp_path / "plain").drop(columns="what")
    assert_frame_equal(frame[plain.columns], plain, check_exact=True)
    mean, simulated = averages(frame).iloc[0], rl.simulate(**given, observables=own)["words_seen"]
    assert (mean["words_seen"], mean["words_seen_error"]) == (simulated["measured"], simulated["error"])


def test_an_ensemble_is_stored_resumed_averaged_and_plotted(tmp_path):
    given = {"ensemble": Zipf, "N": 3, "bias": "0,2", "observables": {"words_seen": words_seen}, **SMALL}
    frame = rl.sweep(**given, curves="zipf", workers=4, out=tmp_path)
    assert list(frame.columns[:5]) == ["ensemble", "ensemble_hash", "N", "bias", "shape"]
    assert_frame_equal(frame, rl.sweep(**given, curves="zipf", workers=1, out=tmp_path / "alone"))
    assert (
        rl.sweep(**given | {"ensemble": Zipf(3), "N": None, "bias": [0.0, 1, 2]}, out=tmp_path).attrs["ran"]
        == 3
    )
    means = averages(rl.read_sweep(tmp_path))
    assert list(means["bias"]) == [0, 1, 2] and means["word_entropy"].is_monotonic_decreasing
    assert len(rl.sweeps.average_curves(rl.read_sweep(tmp_path, curve="zipf")).query("at == 1")) == 2
    (axes,) = rl.sweeps.plot(tmp_path, "words_seen").axes
    assert np.array_equal(axes.containers[0][0].get_xydata(), means[["bias", "words_seen"]])

    result = rl.simulate(Zipf(3, bias=2), observables=given["observables"], **SMALL)
    assert result["word_entropy"]["measured"] == means["word_entropy"][2]
    assert (
        result["words_seen"]["quenched"] == result.corpus["tokens"] and result["energy"]["quenched"] is None
    )
    assert pickle.loads(pickle.dumps(result)).ensemble == result.ensemble
    assert [path.suffix for path in result.save(tmp_path / "one")] == [".json", ".csv", ".png"]


def test_a_class_that_draws_otherwise_inherits_no_theory_and_no_results(tmp_path):
    @dataclass(frozen=True)
    class Lognormal(rl.ensembles.Lognormal):
        heat: float = 9

        def draw(self, seed):
            return rl.Language(rl.Grammar.random(self.N, x=self.heat * self.x, seed=seed))

    rl.sweep(5, x=0.1, **SMALL, out=tmp_path)
    assert rl.sweep(5, x=0.1, ensemble=Lognormal, **SMALL, out=tmp_path).attrs["ran"] == 3
    assert list(averages(rl.read_sweep(tmp_path))["grammars"]) == [3, 3]
    assert rl.simulate(5, x=0.1, ensemble=Lognormal, **SMALL)["energy"]["quenched"] is None


def test_fields_may_be_arrays_and_functions(tmp_path):
    @dataclass(frozen=True)
    class Shaped:
        weights: np.ndarray
        change: object = np.negative

        def draw(self, seed):
            return rl.Language(rl.Grammar.from_log_weights(self.change(self.weights)))

    def ran(**fields):
        return rl.sweep(ensemble=Shaped, **fields, **SMALL, out=tmp_path).attrs["ran"]

    weights = np.arange(12.0**3).reshape(12, 12, 12) / 999
    other = weights.copy()
    other[6, 6, 6] = 0
    assert (ran(weights=weights), ran(weights=[weights.copy(), other])) == (3, 3)
    assert ran(weights=weights, change=[np.negative, lambda X: X, lambda X: 2 * X]) == 6
    assert len(averages(rl.read_sweep(tmp_path))) == 4


def test_two_functions_of_one_name_never_share_a_column(tmp_path):
    def ran(value, **changes):
        own = {"level": lambda language, corpus: value}
        frame = rl.sweep(**{"N": [4, 5], "x": 1, **SMALL} | changes, observables=own, out=tmp_path)
        assert set(frame["level"]) == {value}
        return frame.attrs["ran"]

    assert (ran(1), ran(1), ran(2, N=4, grammars=2)) == (6, 0, 2)
    frame = rl.read_sweep(tmp_path)
    (earlier,) = frame.filter(like="level@").columns
    assert frame["level"].fillna(0).tolist() == [2, 2, 0, 0, 0, 0] and set(frame[earlier]) == {1}
    assert averages(frame)[["level", "level_grammars"]].iloc[0].tolist() == [2, 2]
    assert ran(2) == 4 and list(rl.read_sweep(tmp_path).filter(like="level").columns) == ["level"]
    assert ran(1) == 0 and set(rl.read_sweep(tmp_path)["level"]) == {1}


def test_a_plot_shows_the_version_that_was_swept_last(tmp_path):
    def swept(x):
        @dataclass(frozen=True)
        class Edited:
            N: int

            def draw(self, seed):
                return rl.Language(rl.Grammar.random(self.N, x=x, seed=seed))

        return averages(rl.sweep([3, 4], ensemble=Edited, **SMALL, out=tmp_path))

    def drawn(**options):
        (axes,) = rl.sweeps.plot(tmp_path, "energy", **options).axes
        return [list(series[0].get_ydata()) for series in axes.containers]

    first, second = swept(0.1), swept(1)
    assert drawn() == [list(second["energy"])]
    assert drawn(where={"ensemble_hash": first["ensemble_hash"][0]}) == [list(first["energy"])]
    swept(0.1)
    assert drawn() == [list(first["energy"])]


def test_a_function_that_counts_its_calls_resumes(tmp_path):
    calls = []
    own = {"level": lambda language, corpus: calls.append(1) or rl.Estimate(2, 0.5)}
    frames = [rl.sweep(4, x=1, **SMALL, what=(), observables=own, out=tmp_path) for _ in range(2)]
    assert len(calls) == 3 and frames[1][["level", "level_error"]].iloc[0].tolist() == [2, 0.5]


def made(source, **names):
    namespace = dict(names)
    exec(textwrap.dedent(source), namespace)
    return fingerprint(namespace["f"], "f")


@pytest.mark.parametrize(
    "source",
    [
        "f = lambda: VALUE",
        "def f(k=VALUE): return k",
        "def f(*, k=VALUE): return k",
        "f = (lambda k: lambda: k)(VALUE)",
        "K = VALUE\ndef f(): return [K for _ in 'a']",
        "K = {'a': [0, {VALUE}]}\nf = lambda: K",
        "import numpy as np\nK = np.zeros(9999); K[5000] = VALUE\nf = lambda: K",
        "import numpy as np\nK = np.random.default_rng(VALUE)\nf = lambda: K.normal()",
        "import pandas as pd\nK = pd.DataFrame({'a': [VALUE]})\nf = lambda: K",
        "import randlang as rl\nK = rl.Language(rl.Grammar.random(5, x=VALUE))\nf = lambda: K",
        "import numpy as np\nK = [None, np.min, np.max][VALUE]\nf = lambda: K",
        "def h(): return VALUE\ndef g(n): return g(n - 1) if n else h()\nf = lambda: g(1)",
        "import functools\n@functools.cache\ndef g(): return VALUE\nf = lambda: g()",
        "import functools\nf = functools.partial(max, VALUE)",
        "import contextlib\n@contextlib.contextmanager\ndef f(): yield VALUE",
        "import numpy as np\nf = np.vectorize(lambda n: VALUE)",
        "class A:\n def __call__(self): return self.k\nf = A(); f.k = VALUE",
        "class A:\n @property\n def k(self): return VALUE\n def m(self): return self.k\nf = A().m",
        "class A:\n @staticmethod\n def k(): return VALUE\nclass f(A): pass",
        "class f:\n @classmethod\n def k(cls): return VALUE",
        "class f:\n def predict(self): return VALUE\n def draw(self): return self.predict()",
        "import enum\nclass E(enum.Enum):\n A = VALUE\nf = lambda: E.A",
        "import typing\nclass P(typing.NamedTuple):\n k: int\nK = P(VALUE)\nf = lambda: K.k",
        "import types\nm = types.ModuleType('m'); m.k = VALUE\nf = lambda: getattr(m, 'k')",
        "def f(): return f.k\nf.k = VALUE",
        "K = VALUE\nf = lambda: eval('K + 1')",
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_fingerprint_follows_what_a_function_reaches(source):
    one, two = source.replace("VALUE", "1"), source.replace("VALUE", "2")
    assert made(one) == made(f"# A remark.\nunused = 5\n\n{one}") != made(two)


def test_a_fingerprint_follows_a_file_that_is_read_and_not_a_log(tmp_path):
    path, found = tmp_path / "weights.txt", []
    for text in "12":
        path.write_text(text)
        found += [made(f"f = lambda: open(path{use}", path=path) for use in (").read()", ", 'a').write('.')")]
    assert found[0] != found[2] and found[1] == found[3]


def test_a_field_that_names_a_file_follows_its_contents(tmp_path):
    @dataclass(frozen=True)
    class FromFile:
        """Reads a grammar."""

        path: str

        def draw(self, seed):
            return rl.Language.read(self.path)

    path, ran = tmp_path / "grammar.pcfg", []
    for second in "aab":
        path.write_text(f"S -> A A\nA -> 'a' | '{second}' 'c'\n")
        ran.append(rl.sweep(ensemble=FromFile, path=str(path), **SMALL, out=tmp_path / "runs").attrs["ran"])
    assert ran == [3, 0, 3]


def test_a_file_whose_path_is_built_is_followed(tmp_path):
    @dataclass(frozen=True)
    class Loaded:
        N: int

        def draw(self, seed):
            with open(tmp_path / "log", "a+") as log:
                log.write(str(seed))
            return rl.Language(rl.Grammar.from_log_weights(np.load(tmp_path / f"w{self.N}.npy")))

    own = {"level": lambda language, corpus: float((tmp_path / "level").read_text())}

    def swept(scale, level, out="runs"):
        np.save(tmp_path / "w2.npy", scale * np.arange(8.0).reshape(2, 2, 2))
        (tmp_path / "level").write_text(str(level))
        frame = rl.sweep(2, ensemble=Loaded, observables=own, **SMALL, out=tmp_path / out)
        uniform = frame["hidden_entropy"].tolist() == pytest.approx([np.log(2)] * 3)
        assert uniform == (scale == 0) and set(frame["level"]) == {level}
        return frame.attrs["ran"]

    edits = (0, 1), (0, 1), (5, 1), (5, 1), (0, 1), (0, 2), (0, 2), (0, 1)
    assert [swept(*edit) for edit in edits] == [3, 0, 3, 0, 0, 3, 0, 0]

    swept(5, 1, "other")
    shutil.copytree(tmp_path / "other", tmp_path / "runs", dirs_exist_ok=True)
    with pytest.raises(ValueError, match=r"different .*w2\.npy"):
        rl.read_sweep(tmp_path / "runs")


@pytest.mark.parametrize("call", ["environ.get", "getenv"])
def test_a_fingerprint_follows_the_environment_that_is_read(monkeypatch, call):
    found = []
    for name, value in ("BIAS", "1"), ("OTHER", "2"), ("BIAS", "2"):
        monkeypatch.setenv(name, value)
        found.append(made(f"import os\nf = lambda: os.{call}('BIAS')"))
    assert found[0] == found[1] != found[2]


def test_a_fingerprint_follows_a_package_that_is_installed_again(tmp_path, monkeypatch):
    path, found = tmp_path / "site-packages/own_package.py", []
    path.parent.mkdir()
    monkeypatch.syspath_prepend(path.parent)
    for time, value in enumerate((1, 1, 22)):
        path.write_text(f"def f(): return {value}")
        os.utime(path, (time, time))
        found.append(made("from own_package import f"))
        del sys.modules["own_package"]
    assert found[0] == found[1] != found[2]


def test_what_cannot_be_compared_is_never_reused():
    with pytest.warns(UserWarning, match="run again every time"):
        assert len({made("K = (n for n in 'ab')\nf = lambda: next(K)") for _ in range(2)}) == 2


HELPERS = "def scale(n):\n    return n * {}\n"
SCRIPT = """
from dataclasses import dataclass
import helpers
import randlang as rl

NAMES = {"a", "b", "c", "d"}

@dataclass(frozen=True)
class Own:
    N: int
    heat: float = 1

    def draw(self, seed):
        return rl.Language(rl.Grammar.random(self.N, x=self.heat, seed=seed))

def level(language, corpus):
    return helpers.scale(len(NAMES)) + ("e" in {"e", "f", "g"})

if __name__ == "__main__":
    own = {"ensemble": Own, "observables": {"level": level}}
    rows = rl.sweep(4, heat=[1, 2], **own, tokens=50, grammars=2, out="runs")
    print(rows.attrs["ran"], rows["level"][0])
"""


def test_a_script_resumes_in_a_new_process_until_its_helper_is_edited(tmp_path):
    (tmp_path / "study.py").write_text(SCRIPT)

    def run(scale, *command):
        (tmp_path / "helpers.py").write_text(HELPERS.format(scale))
        environment = os.environ | {"PYTHONHASHSEED": "random"}
        command = [sys.executable, "-B", *map(str, command)]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    assert run(2, "study.py").stdout.split() == ["4", "9.0"]
    own = (
        "--ensemble",
        "study.py:Own",
        "--observable",
        "study.py:level",
        "-N",
        4,
        "--tokens",
        50,
        "--grammars",
        2,
    )
    again = run(2, "-m", "randlang", "sweep", *own, "--set", "heat=1,2", "-o", "runs")
    assert "0 tasks ran" in again.stderr and "level" in again.stdout
    assert run(30, "study.py").stdout.split() == ["4", "121.0"]
    simulated = json.loads(run(2, "-m", "randlang", "simulate", *own, "--set", "heat=2", "--json").stdout)
    assert (simulated["level"]["measured"], simulated["parameters"]["heat"]) == (9, 2)


def test_a_file_of_options_runs_no_code(tmp_path, cli):
    (tmp_path / "grid.toml").write_text('ensemble = "study.py:Own"')
    assert "there is no ensemble" in cli("sweep", tmp_path / "grid.toml").err


def test_an_error_fails_its_task_and_stops_a_simulation(tmp_path):
    own = {"ratio": lambda language, corpus: 1 / (language.grammar.N - 4)}
    with pytest.warns(UserWarning, match=r"3 of 6 tasks failed.*ZeroDivisionError.*experiments.py, line"):
        frame = rl.sweep([4, 5], x=1, **SMALL, observables=own, out=tmp_path)
    assert list(frame["ratio"]) == [1] * 3 and len(pd.read_csv(tmp_path / "failures.csv")) == 3
    with pytest.raises(ZeroDivisionError):
        rl.simulate(4, x=1, **SMALL, observables=own)
    with pytest.raises(ValueError, match="the value of text must be a number"):
        rl.simulate(4, x=1, **SMALL, observables={"text": lambda *_: "1"})


def test_text_stays_text_in_an_export(tmp_path):
    rl.sweeps.write_table(
        rl.sweep(ensemble=Zipf(2, shape="=1+1"), **SMALL, out=tmp_path), tmp_path / "rows.csv"
    )
    assert set(pd.read_csv(tmp_path / "rows.csv")["shape"]) == {"'=1+1"}


@dataclass(frozen=True)
class Seeded(Zipf):
    seed: int = 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        *(
            ({"observables": {name: longest}}, "has a meaning already")
            for name in ("energy", "bias", "tokens", "replica", "my_error", "word_information_4", "words")
        ),
        ({"observables": {"a.b": longest}}, "must be a Python name"),
        ({"observables": longest}, "must map names"),
        ({"ensemble": Seeded}, "cannot be called seed"),
        ({"ensemble": longest}, "must be a dataclass"),
        ({"bais": 1}, "did you mean bias"),
        ({"method": "fast"}, "for the lognormal ensemble"),
    ],
)
def test_bad_input_is_refused_before_any_work(tmp_path, change, message):
    with pytest.raises(ValueError, match=message):
        rl.sweep(**{"ensemble": Zipf, "N": 3} | change, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
