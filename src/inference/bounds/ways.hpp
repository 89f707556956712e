#pragma once

#include "inference/bounds/prefix_search.hpp"
#include "inference/bounds/search.hpp"
#include "randlang/inference/windows.hpp"

namespace randlang::inference {

inline constexpr double kUnproven = std::numeric_limits<double>::quiet_NaN();

/// All that a language can be scored with, each made on first use, and the choice among them.
class SentenceScorer::Ways {
 public:
  explicit Ways(const Language& language);
  explicit Ways(const RuleLanguage& language) : source_(language) {}

  Symbol words() const;
  bool has_index() const { return shared_ != nullptr; }

  /// A refusal also tells whether bounds would serve.
  const Scorer& chart() const;
  const WindowScorer& window_chart() const;
  /// Whether the chart is small on any machine.
  bool chart_is_modest() const;
  /// Runs `redo`, which needs a chart, unless that would take much of the memory. Returns whether it ran.
  bool fall_back(const std::function<void()>& redo) const;

  bool prefers_bounds(int threads) const;
  /// Whether prefixes and windows come from the index.
  bool walks(Route route, int threads) const;
  /// Whether they may, with no modest chart to fall back on. It builds nothing.
  bool walks_alone() const;

  // These need has_index().

  const Language& language() const { return std::get<Language>(source_); }
  const bounds::Survey& survey() const { return shared_->survey(); }
  void require_room() const { shared_->require_room(); }
  /// Refuses a grammar that is too hot for bounds, unless it is small.
  const bounds::Index& index(int threads) const;
  const bounds::Outlook& outlook(int threads) const;
  const bounds::Background& background(int threads) const;
  /// The steps that the search for one sentence may take.
  double step_limit(std::size_t length) const;

 private:
  std::string heat() const;
  double chart_bytes() const;
  template <class Chart>
  const Chart& made(const Lazy<Chart>& chart) const;

  std::variant<Language, RuleLanguage> source_;
  std::shared_ptr<const bounds::SharedIndex> shared_;
  Lazy<Scorer> chart_;
  Lazy<WindowScorer> window_chart_;
  mutable std::atomic<bool> has_chart_ = false;
  Lazy<bool> prefers_bounds_;
  Lazy<bounds::Outlook> outlook_;
  Lazy<bounds::Background> background_;
};

/// The words of sentence i. One that the language lacks is at least `vocabulary`.
std::vector<Symbol> words_of(const Sentences& sentences, std::size_t i, Symbol vocabulary);

/// A copy of some of the sentences, for the chart.
class Selection {
 public:
  Selection(const Sentences& all, std::span<const std::size_t> chosen);
  Sentences view() const;

 private:
  Sentences all_;
  std::vector<std::int64_t> tokens_, offsets_{0};
};

}  // namespace randlang::inference
