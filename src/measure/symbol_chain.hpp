#pragma once

// Under the local measure the symbols on a path down a tree, left or right at random, form a Markov chain.

#include <functional>
#include <span>
#include <vector>

#include "randlang/language/language.hpp"

namespace randlang {

/// The language, unless it has no such chain or too large a one: then the `group` is refused.
const Language& with_chain(const Language* language, const char* group);

/// Calls body(head, P) with the (N, N) probabilities of each head's rules.
void for_each_rule_law(const Rows& rows, const std::function<void(Symbol, std::span<const double>)>& body);

/// (N, N): the chance that a child of a is b.
std::vector<double> step_matrix(const Rows& rows);

/// Its logs, also where the chances themselves underflow.
std::vector<double> log_step_matrix(const Rows& rows);

}  // namespace randlang
