// A window's words up to its first end token are a fragment of a sentence. The stream holds a fragment in
// proportion to its expected number of occurrences in a sentence, and two vectors for each position j give
// that number:
//
//   ended[a]: the probability that the yield of a ends with the first j words;
//   due[a]:   the expected number of nodes a that begin right after an occurrence of those words.

#include "randlang/inference/windows.hpp"

#include <cfenv>
#include <map>

#include "inference/balanced_fragments.hpp"
#include "inference/limited_prefixes.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

using Vector = std::vector<Wide>;

struct WindowRule {
  Symbol head, left, right;
  Wide weight;
  double rounded = weight.value();
};

std::vector<WindowRule> branchings_of(const Model& model) {
  std::vector<WindowRule> rules;
  if (model.list) {
    for (const NormalRule& rule : model.list->normal_form().binary()) {
      rules.push_back({rule.head, rule.left, rule.right, Wide::from_log(rule.log_probability)});
    }
    return rules;
  }
  require_memory(1.0 * sizeof(WindowRule) * model.first_word_rule(), "the rules for windows");
  rules.reserve(model.first_word_rule());
  for (Symbol i = 0, N = model.symbols; i < model.first_word_rule(); ++i) {
    rules.push_back({i / N / N, i / N % N, i % N, Wide::from_log(model.log_weights[i])});
  }
  return rules;
}

enum class Way { down_left, down_both, up_right };

// Any number of steps along unary rules and along one or both sides of branchings.
Descent paths(const Model& model, std::span<const WindowRule> rules, Way way) {
  std::map<std::pair<Symbol, Symbol>, Wide> sums;
  for (const WindowRule& rule : rules) {
    if (rule.right == 0) poll_interrupt();
    if (way != Way::up_right) sums[{rule.head, rule.left}] += rule.weight;
    if (way != Way::down_left) sums[{rule.head, rule.right}] += rule.weight;
  }
  if (model.list) {
    for (const NormalRule& rule : model.list->normal_form().unary()) {
      sums[{rule.head, rule.left}] += Wide::from_log(rule.log_probability);
    }
  }
  std::vector<Descent::Step> steps;
  for (const auto& [pair, weight] : sums) {
    const auto [head, child] = pair;
    steps.push_back(way == Way::up_right ? Descent::Step{child, head, weight}
                                         : Descent::Step{head, child, weight});
  }
  return {model.symbols, steps, true};
}

// The rules, with the sums over them that every fragment needs.
struct Spine {
  explicit Spine(const Model& source) : model(source) {
    for (const Entry& root : model.root) nodes[root.symbol] = root.value;
    paths(model, rules, Way::down_both).apply(nodes);
  }

  const Model& model;
  const std::vector<WindowRule> rules = branchings_of(model);
  const bool fits_double = std::ranges::all_of(
      rules, [](const WindowRule& rule) { return !rule.weight || rule.rounded > 0x1p-1000; });
  const Descent down_left = paths(model, rules, Way::down_left),
                up_right = paths(model, rules, Way::up_right);
  Vector nodes = Vector(model.symbols);  // the expected number with each symbol, in a sentence
};

// One fragment, in double or in Wide. The vectors of a position are divided by the weight of the words so
// far.
template <class Number>
class Fragment {
 public:
  Fragment(const Spine& spine, const Batch& batch, const Plan::Member& member)
      : spine_(spine),
        model_(spine.model),
        chart_(batch.chart),
        member_(member),
        leaves_(batch.plan.leaves(member)) {}

  // `out` has a place for each word, and one more if the sentence ends there.
  void score(Wide tokens_per_sentence, std::span<double> out) {
    std::ranges::fill(out, -kInfinity);
    Vector ended, due = spine_.nodes;
    for (Wide& count : due) count = count / tokens_per_sentence;
    weights_ = {tokens_per_sentence};
    for (std::size_t j = 0; j < out.size() && weights_[j]; ++j) {
      if (j > 0) extend(ended, due);
      Wide next = j < leaves_.size() ? model_.emission(due, leaves_[j].left) : Wide();
      if (j == leaves_.size()) {
        for (const Entry& root : model_.root) next += root.value * ended[root.symbol];
      }
      out[j] = std::min(next.log(), 0.0);
      weights_.push_back(weights_[j] * next);
    }
  }

 private:
  using Row = std::vector<Number>;
  // Row b is Σ over spans of (b's inside weight) × (a vector at the span's start), or empty for 0.
  using Pairs = std::vector<Row>;

  static Number narrowed(Wide value) {
    if constexpr (std::is_same_v<Number, Wide>)
      return value;
    else
      return value.value();
  }
  static Number weight(const WindowRule& rule) {
    if constexpr (std::is_same_v<Number, Wide>)
      return rule.weight;
    else
      return rule.rounded;
  }
  static Row narrowed(const Vector& values) {
    Row row(values.size());
    for (std::size_t a = 0; a < row.size(); ++a) row[a] = narrowed(values[a]);
    return row;
  }
  static Vector closed(const Row& row, const Descent& paths) {
    // An overflow has been flagged, and must not reach the sums.
    Vector values = std::fetestexcept(FE_OVERFLOW) && std::is_same_v<Number, double>
                        ? Vector(row.size())
                        : Vector(row.begin(), row.end());
    paths.apply(values);
    return values;
  }
  static void add(Row& sum, Number factor, const Row& row) {
    sum.resize(row.size());
    for (std::size_t a = 0; a < row.size(); ++a) sum[a] += factor * row[a];
  }
  static Number at(const Row& row, Symbol a) { return row.empty() ? Number() : row[a]; }

  // Makes the vectors of the next position.
  void extend(Vector& ended, Vector& due) {
    const std::size_t j = weights_.size() - 1;
    Pairs after_ended(model_.symbols), after_due(model_.symbols);
    std::vector<Entry> inside;
    for (Slot i = 1; i < j; ++i) {
      poll_interrupt();
      chart_.read(Plan::ending_at(member_, j) + i, inside);
      const Wide scale = weights_[i] / weights_[j];
      for (const Entry& entry : inside) {
        const Number factor = narrowed(entry.value * scale);
        add(after_ended[entry.symbol], factor, ended_[i - 1]);
        add(after_due[entry.symbol], factor, due_[i - 1]);
      }
    }
    Row sums(model_.symbols);
    if (j == 1) {
      for (const Headed& rule : model_.lexicon[leaves_[0].left])
        sums[rule.head] += narrowed(rule.weight / weights_[1]);
    }
    for (const WindowRule& rule : spine_.rules)
      sums[rule.head] += weight(rule) * at(after_ended[rule.right], rule.left);
    ended = closed(sums, spine_.up_right);
    const Row &ends = ended_.emplace_back(narrowed(ended)), nodes = narrowed(spine_.nodes);
    std::ranges::fill(sums, Number());
    for (const WindowRule& rule : spine_.rules) {
      sums[rule.right] +=
          weight(rule) * (at(after_due[rule.left], rule.head) + nodes[rule.head] * ends[rule.left]);
    }
    due = closed(sums, spine_.down_left);
    due_.push_back(narrowed(due));
  }

  const Spine& spine_;
  const Model& model_;
  const Chart& chart_;
  const Plan::Member& member_;
  std::span<const Cell> leaves_;
  Vector weights_;                // of the first 0, 1, … words
  std::vector<Row> ended_, due_;  // from position 1
};

// Words laid end to end, with where the log probabilities of each piece go.
struct Pieces {
  Buffer<std::int32_t> tokens;
  Buffer<std::int64_t> offsets{0};
  std::vector<std::span<double>> outs;

  void add(std::span<const std::int32_t> words, std::span<double> out) {
    tokens.insert(tokens.end(), words.begin(), words.end());
    offsets.push_back(std::ssize(tokens));
    outs.push_back(out);
  }
  Sentences view() const { return {std::span<const std::int32_t>(tokens), offsets}; }
};

Model model_of(const Language& language) {
  require(
      language.measure() == Measure::local && !std::holds_alternative<FixedLength>(language.trees()),
      "windows have no exact algorithm here: they need the local measure, and Bernoulli or Balanced trees");
  return {language, false};
}

// The mean number of tokens in a sentence. A language whose sentences may never end is refused.
Wide mean_tokens(const Source& language) {
  language.sampler();
  return Wide(language.mean_length() + 1);
}

}  // namespace

struct WindowScorer::Data {
  Data(Wide tokens, Model model, Scorer whole)
      : engine(std::move(model)), scorer(std::move(whole)), tokens_per_sentence(tokens) {
    if (engine.model.shape == Shape::any && !engine.model.limits)
      spine = std::make_unique<Spine>(engine.model);
  }

  // The processor tells whether a double left its range.
  void score_fragment(const Batch& batch, const Plan::Member& member, std::span<double> out) const {
    if (spine->fits_double) {
      std::feclearexcept(FE_UNDERFLOW | FE_OVERFLOW);
      Fragment<double>(*spine, batch, member).score(tokens_per_sentence, out);
      if (!std::fetestexcept(FE_UNDERFLOW | FE_OVERFLOW)) return;
    }
    Fragment<Wide>(*spine, batch, member).score(tokens_per_sentence, out);
  }

  Scorer::Engine engine;
  std::unique_ptr<const Spine> spine;  // null where the chart itself walks the fragments
  const Scorer scorer;
  const Wide tokens_per_sentence;
};

WindowScorer::WindowScorer(const Language& language) {
  Model model = model_of(language);
  data_ = std::make_shared<Data>(mean_tokens(language), std::move(model), Scorer(language));
}

WindowScorer::WindowScorer(const RuleLanguage& language)
    : data_(std::make_shared<Data>(mean_tokens(language), Model(language, false), Scorer(language))) {}

Buffer<double> WindowScorer::log_probs(std::span<const std::int32_t> rows, std::size_t width,
                                       int threads) const {
  require(width > 0 && rows.size() % width == 0, "windows must be rows of at least one token");
  require_memory(56.0 * rows.size(), "the array of windows");
  Buffer<double> logs(rows.size(), -kInfinity);
  Pieces fragments, sentences;
  for (std::size_t i = 0, size = 0; i < rows.size(); i += size) {
    const auto rest = rows.subspan(i, width - i % width);
    const auto words = rest.first(std::ranges::find(rest, data_->engine.model.words) - rest.begin());
    size = std::min(words.size() + 1, rest.size());
    if (i % width == 0 && words.empty()) {
      logs[i] = -data_->tokens_per_sentence.log();
    } else {
      (i % width == 0 ? fragments : sentences).add(words, std::span(logs).subspan(i, size));
    }
  }
  const Pass pass{.threads = threads, .every_entry = true, .prefixes = !data_->spine};
  if (Meter* meter = Meter::current()) {
    meter->plan(data_->engine.work(fragments.offsets, pass) + data_->scorer.work(sentences.offsets, threads));
  }
  if (data_->engine.model.limits) {
    score_limited_fragments(data_->engine, fragments.view(), fragments.outs, threads);
  } else if (data_->engine.model.shape == Shape::balanced) {
    score_balanced_fragments(data_->engine, fragments.view(), fragments.outs, threads);
  } else {
    data_->engine.run(fragments.view(), pass, [&](const Batch& batch) {
      batch.each_trusted([&](const Plan::Member& member, std::uint32_t /*owner*/) {
        data_->score_fragment(batch, member, fragments.outs[member.sentence]);
      });
    });
  }
  const Buffer<double> whole = data_->scorer.token_log_probs(sentences.view(), threads);
  for (std::size_t i = 0; i < sentences.outs.size(); ++i) {
    std::copy_n(&whole[sentences.offsets[i] + i], sentences.outs[i].size(), sentences.outs[i].begin());
  }
  for (std::size_t i = 1; i < logs.size(); ++i) {
    if (i % width > 0 && logs[i - 1] == -kInfinity) logs[i] = -kInfinity;
  }
  return logs;
}

}  // namespace randlang::inference
