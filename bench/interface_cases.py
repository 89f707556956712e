"""The inputs of interfaces.py."""

import resource
import time
from functools import cached_property, wraps
from pathlib import Path

import randlang as rl

# The start of a file, and each numbered sentence.
_BOOKS = {
    "html": ("<!DOCTYPE html><html><body>\n", '<p id="{}">{}</p>\n'),
    "md": ("# Title\n\n", "*{}* {}\n\n"),
    "csv": ("id,text\n", "{},{}\n"),
    "json": ("", '{{"id": {}, "text": "{}"}}\n'),
}
_preparing = 0.0


def processor_time():
    """Of this process and of the commands that it ran, without the making of inputs."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - _preparing


def untimed(make):
    @wraps(make)
    def made(*arguments):
        global _preparing
        start, result = processor_time(), make(*arguments)
        spent = processor_time() - start
        _preparing += spent
        return result

    return made


class Case:
    """A random language with y = x, and `count` of its sentences. Length 0 means Bernoulli trees."""

    def __init__(self, N, x, T, length, count):
        self.size = self.N, self.x, self.T, self.length, self.count = int(N), x, int(T), length, int(count)
        self.grammar = rl.Grammar.random(N, x=x, T=T, y=x)
        self.trees = rl.FixedLength(length) if length else rl.Bernoulli()
        self.language = rl.Language(self.grammar, trees=self.trees)
        self.scorer = rl.Language(self.grammar)
        self.options = f"-N {N:g} -x {x} -T {T:g} -y {x}" + f" --length {length}" * bool(length)

    def __str__(self):
        return f"N={self.N:g} x={self.x:g} T={self.T:g}, {self.count:g} × {self.length or 'mean 15'}"

    @cached_property
    @untimed
    def weighed(self):
        return rl.Language(self.grammar, trees=self.trees, measure="global")

    @cached_property
    @untimed
    def corpus(self):
        return self.language.sample(self.count, derivations=True)

    @cached_property
    @untimed
    def noisy(self):
        noise = rl.noise.Epsilon(self.language.vocabulary_size, 0.3)
        return noise.likelihoods(self.corpus.tokens.reshape(self.count, -1))

    @cached_property
    @untimed
    def limited(self):
        return rl.Language(self.grammar, trees=rl.Bernoulli(min_length=3, max_length=3 * self.length or 45))

    @cached_property
    @untimed
    def masked(self):
        return [[None if i % 3 == 1 else int(word) for i, word in enumerate(one)] for one in self.corpus]

    @cached_property
    @untimed
    def bank(self):
        return rl.text.Treebank.read(self.file("trees"))

    @cached_property
    @untimed
    def parser(self):
        return self.bank.language(for_parsing=True)

    @untimed
    def book(self, suffix):
        path = Path(f"book{hash(self.size)}.{suffix}")
        if not path.exists():
            head, row = _BOOKS[suffix]
            path.write_text(head + "".join(row.format(*line) for line in enumerate(self.corpus.lines())))
        return path

    @untimed
    def file(self, name):
        path = Path(f"case{hash(self.size)}.{name}")
        if not path.exists() and name == "rlg":
            self.scorer.save(path)
        elif not path.exists() and name == "pcfg":
            self.scorer.write(path)
        elif not path.exists():
            rl.write_corpus(self.language, path, sentences=self.count, seed=0)
        return path


class Hierarchy(Case):
    """A Random Hierarchy Model, and `count` of its sentences."""

    def __init__(self, v, m, s, L, count):
        self.size = self.v, self.m, self.s, self.L, self.count = v, m, s, L, int(count)
        self.language = self.scorer = rl.ensembles.RandomHierarchy(v, m, s, L).draw(0)
        self.options = f"--ensemble RandomHierarchy -v {v} -m {m} -s {s} -L {L}"

    def __str__(self):
        return f"v={self.v} m={self.m} s={self.s} L={self.L}, {self.count:g}"


class Sweep:
    """The folder of a sweep over five sizes."""

    def __init__(self, temperatures, grammars):
        self.folder, self.size = f"sweep{temperatures}x{grammars}", 5 * temperatures
        self.grid = {"N": [5, 7, 11, 17, 23], "x": f"0.03:0.7:{temperatures}", "branchings": 300}
        self.grid |= {"grammars": grammars, "what": "rules,entropy,energy"}
        if not Path(self.folder).exists():
            rl.sweep(**self.grid, out=self.folder, progress=False)

    def __str__(self):
        return f"{self.size} points × {self.grid['grammars']} grammars"
