"""Entropies that another group measured with its own code.

They are the stored output of analyze_beta_experiments.ipynb in Edgar Hernandez Moreno's GitHub repository
Edgarhdzm/Random_Language_Model_Transformer_training (32df171): means over 8 grammars of 32 symbols, for one
branching under a uniform root. Its log weights have variance beta² log N.
"""

import numpy as np
import pytest

import randlang as rl


@pytest.mark.parametrize(
    ("beta", "right_given_left", "left"),
    [(0.8, 3.3792, 3.4624), (1.2, 3.0927, 3.4436), (1.8, 2.4028, 3.3702), (2.4, 1.9332, 3.3107)],
)
def test_entropies_of_two_siblings(beta, right_given_left, left):
    found = []
    for seed in range(100):
        grammar = rl.Grammar.random(32, x=1 / (2 * beta**2), seed=seed)
        pairs = rl.measure.usage(rl.Language(grammar, trees=rl.Balanced(1), root="uniform"))[0].sum(axis=0)
        both, first = (-np.sum(P * np.log(P)) for P in (pairs, pairs.sum(axis=1)))
        found.append((both - first, first))
    errors = np.std(found, axis=0) * np.sqrt(1 / 8 + 1 / 100)
    assert np.all(np.abs(np.mean(found, axis=0) - (right_given_left, left)) < 2.5 * errors)
