#pragma once

// The outside pass over a batch, and the laws that can be read after it for a sentence that is possible.

#include "inference/engine.hpp"

namespace randlang::inference {

/// Covers the sentences that are trusted and possible, and returns their leaves.
std::vector<Cell> outside_pass(const Batch& batch);

/// Adds the law of the root, over the symbols of a dense model.
void add_root_posterior(const Model& model, const Batch& batch, std::uint32_t owner, std::span<double> sums);
/// Adds the law of the root, over the language's own symbols.
void add_root_law(const Model& model, const Batch& batch, std::uint32_t owner, std::span<double> sums);

/// The language's own symbols that can lie over a cell, in order, with their probabilities.
std::vector<std::pair<Symbol, double>> cell_law(const Model& model, const Batch& batch, const Cell& cell);
/// Appends the spans of one sentence.
void list_spans(const Model& model, const Batch& batch, std::uint32_t owner, Posterior& posterior);

}  // namespace randlang::inference
