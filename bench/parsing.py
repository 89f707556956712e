"""A grammar for parsing: its F1 on held-out documents, and its speed against NLTK's Viterbi parser."""

import harness  # isort: skip

import argparse
import math
import time
from pathlib import Path

import nltk
import numpy as np

from randlang.text import Treebank


def split(files, k):
    """Every fourth file from number k on is held out. No split holds out those from number 3 on."""
    return [file for i, file in enumerate(files) if i % 4 != k], files[k::4]


def accuracy(name, language, gold):
    start = time.process_time()
    parses = language.parse(gold.sentences(), threads=1, progress=False)
    seconds, scores = time.process_time() - start, gold.evaluate(parses)
    detail = (
        f"precision {scores['precision']:.1f}, recall {scores['recall']:.1f}, "
        f"{scores['unparsed']} of {len(gold)} unparsed, {len(gold) / seconds:.0f} sentences/s"
    )
    harness.report(f"{name}: labelled F1", scores["f1"], unit="", detail=detail)
    return scores


def in_nltk(language):
    def items(body):
        return [name if is_word else nltk.Nonterminal(name) for name, is_word in body]

    rules = [
        nltk.ProbabilisticProduction(nltk.Nonterminal(head), items(body), prob=math.exp(log_prob))
        for head, body, log_prob in language.rules
    ]
    return nltk.ViterbiParser(nltk.PCFG(nltk.Nonterminal(language.start), rules), max_time=None)


def speed(language, sentences):
    """NLTK gets the same rules, and the words' classes ready made."""
    parser = in_nltk(language)
    classed = [[language.word_class(word) or word for word in words] for words in sentences]
    start = time.process_time()
    logs = [math.log(next(parser.parse(words)).prob()) for words in classed]
    theirs = time.process_time() - start
    [ours] = harness.best_times(
        lambda: language.parse(sentences, threads=1).brackets(), clock=time.process_time
    )
    gap = np.abs(language.parse(sentences).log_prob - logs).max()
    assert gap < 1e-9, f"the log probabilities differ by {gap}"
    detail = f"{1000 * ours:.1f} ms against {theirs:.1f} s; logs within {gap:.0e}"
    name = f"parse {[len(words) for words in sentences]} words, against NLTK {nltk.__version__}"
    harness.report(name, theirs / ours, at_least=1000, detail=detail)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a treebank, with a file for each document")
    parser.add_argument("--only", choices=("accuracy", "speed"))
    parser.add_argument("--lengths", type=int, nargs="+", default=[5, 6, 8], help="of the sentences for NLTK")
    args = parser.parse_args()
    files = sorted(file for file in args.folder.iterdir() if file.is_file())
    banks = [[Treebank.read(part, strip_tags=True) for part in split(files, k)] for k in range(3)]
    if args.only != "speed":
        results = [
            accuracy(f"split {k}, {len(train)} trees", train.language(for_parsing=True), gold)
            for k, (train, gold) in enumerate(banks)
        ]
        harness.report("mean F1", np.mean([one["f1"] for one in results]), at_least=66, unit="")
        share = sum(one["unparsed"] for one in results) / sum(one["sentences"] for one in results)
        harness.report("sentences without a parse", 100 * share, at_most=1, unit="%")
    if args.only != "accuracy":
        train, gold = banks[0]
        chosen = [min(gold.sentences(), key=lambda words, n=n: abs(len(words) - n)) for n in args.lengths]
        speed(train.language(for_parsing=True), chosen)


if __name__ == "__main__":
    main()
