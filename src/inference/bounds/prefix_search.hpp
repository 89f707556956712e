#pragma once

#include "inference/bounds/search.hpp"
#include "inference/bounds/walk.hpp"

namespace randlang::inference::bounds {

/// How close the bounds on the first k tokens of a passage must come.
struct Goal {
  double for_token, least;
  /// Whether only the first token and the whole passage matter.
  bool total_only = false;

  double at(std::size_t tokens) const { return std::max(for_token * tokens, least); }
};

/// One thread's search for close bounds on the probabilities of a passage's prefixes.
class PrefixSearch {
 public:
  /// Takes the law of what follows this many words, with the end last.
  using TakeLaw = std::function<void(std::size_t, std::span<const double>)>;

  PrefixSearch(const Outlook& outlook, const Language& language);

  /// The steps that so many of the language's own words are likely to take.
  static double usual_steps(const Language& language, std::size_t words);

  /// Entry k bounds the log probability of the first k tokens. It makes ever finer passes, until the goal is
  /// met or about `limit` steps are taken. A word outside the vocabulary is impossible. `take`, if any, gets
  /// each law that is proven to the goal in total variation, once; but none that follows an impossible
  /// prefix.
  std::vector<Interval> tighten(Passage passage, const Goal& goal, Steps& steps, double limit,
                                const TakeLaw& take = {});

 private:
  std::size_t possible_tokens(const Passage& passage) const;
  double plain_bound(const Passage& passage, std::size_t tokens) const;
  double law(const Forecast& forecast, Interval prefix, double tolerance, Steps& steps);

  const Outlook& outlook_;
  const Language& language_;
  Walk walk_;
  Search sentences_;
  std::vector<double> law_;
};

}  // namespace randlang::inference::bounds
