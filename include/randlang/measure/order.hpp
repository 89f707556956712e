#pragma once

#include "randlang/measure/measure.hpp"
#include "randlang/weights/grammar.hpp"

namespace randlang {

/// Q2, q0 and q1 from two independent corpora with derivations. Only products of a count in one and a count
/// in the other enter, so sampling noise adds no bias.
Measurements overlap(const Corpus& first, const Corpus& second);

/// The share of a corpus's branchings that each rule takes, as an (N, N, N) array.
Buffer<double> counted_shares(const Corpus& corpus);

/// Turns such shares r into Q_abc = N² r_abc − Σ_b'c' r_ab'c'.
Buffer<double> order_tensor(Buffer<double> shares, Symbol N);

/// "hidden_sparsity", the mean of X², and with word rules "surface_sparsity", the mean of Y². A random layer
/// of more than 2^22 weights is estimated from 2^16 of them, and then has an error.
Measurements sparsities(const Grammar& grammar);

/// H(k) of the words, or of the hidden symbols in pre-order. Refused if the corpus is too small for k.
double block_entropy(const Corpus& corpus, int k, bool hidden);

}  // namespace randlang
