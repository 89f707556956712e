#include "language/layered_sampler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <type_traits>

#include "language/pre_order.hpp"
#include "language/unrolled_stage.hpp"
#include "numeric/alias.hpp"
#include "numeric/exponentials.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

using Stage = LayeredTables::Stage;

// Two layers become one stage if its rows hold at most this many symbols, which stay in the second cache.
constexpr double kMostJoined = 1 << 16;
// Short rows are copied as 8 or 16 bytes, so arrays of symbols end in this many spare ones.
constexpr std::size_t kSpareSymbols = 8;

// The number of rules that every head has, if all are equally likely; otherwise 0.
std::uint32_t equal_choices(const RuleLayer& layer) {
  const std::uint32_t each = layer.firsts[1];
  for (Symbol a = 0; a < layer.heads(); ++a) {
    if (layer.firsts[a + 1] - layer.firsts[a] != each) return 0;
  }
  return std::ranges::count(layer.log_weights, layer.log_weights[0]) == layer.rules() ? each : 0;
}

std::size_t longest_body(const RuleLayer& layer) {
  std::size_t longest = 0;
  for (std::uint32_t r = 0; r < layer.rules(); ++r) longest = std::max(longest, layer.body(r).size());
  return longest;
}

// A choice takes the leading bits of a random number. Powers of two are exact, and may use them all. Other
// choices leave 32 bits, so that no probability is out by more than a share 2^−32.
std::size_t choices_per_word(std::uint64_t choices) {
  if (std::has_single_bit(choices)) return 64 / std::max(1, std::countr_zero(choices));
  std::size_t count = 1;
  for (std::uint64_t product = choices * choices; product <= std::uint64_t{1} << 32; product *= choices)
    ++count;
  return count;
}

std::vector<Stage::Slot> alias_slots(const RuleLayer& layer) {
  std::vector<Stage::Slot> slots;
  std::vector<double> keep;
  Buffer<std::uint32_t> alias, work;
  for (Symbol a = 0; a < layer.heads(); ++a) {
    const std::uint32_t first = layer.firsts[a], size = layer.firsts[a + 1] - first;
    keep.resize(size);
    alias.resize(size);
    exponentials(std::span(layer.log_weights).subspan(first, size), 0, keep.data());
    build_alias(keep, alias, work);
    for (std::uint32_t i = 0; i < size; ++i) {
      const bool whole = keep[i] >= 1;
      slots.push_back(
          {whole ? 0 : static_cast<std::uint64_t>(keep[i] * 0x1p64), first + (whole ? i : alias[i])});
    }
  }
  return slots;
}

void hold_symbols(Stage& stage, const std::vector<Symbol>& symbols, bool narrow) {
  if (!narrow) stage.symbols = Buffer<Symbol>();
  std::visit(
      [&](auto& held) {
        held.resize(symbols.size() + kSpareSymbols, 0);
        std::ranges::copy(symbols, held.begin());
      },
      stage.symbols);
}

Stage single_stage(const RuleLayer& layer, bool narrow) {
  Stage stage;
  stage.choices = equal_choices(layer);
  stage.longest = longest_body(layer);
  stage.width = stage.longest * layer.rules() == layer.children.size() ? stage.longest : 0;
  stage.firsts = layer.firsts;
  stage.offsets = layer.offsets;
  if (stage.choices == 0) stage.slots = alias_slots(layer);
  hold_symbols(stage, layer.children, narrow);
  return stage;
}

std::optional<Stage> joined_stage(const RuleLayer& upper, const RuleLayer& lower, bool narrow) {
  const std::size_t children = longest_body(upper), each = longest_body(lower), m = equal_choices(lower);
  const double below = std::pow(m, children);
  if (m == 0 || equal_choices(upper) == 0 || children * upper.rules() != upper.children.size() ||
      each * lower.rules() != lower.children.size() || below * upper.children.size() * each > kMostJoined)
    return std::nullopt;
  const auto outcomes = static_cast<std::uint32_t>(std::lround(below));
  Stage stage;
  stage.choices = std::uint64_t{equal_choices(upper)} * outcomes;
  stage.width = stage.longest = children * each;
  std::vector<Symbol> symbols;
  for (std::uint32_t r = 0; r < upper.rules(); ++r) {
    for (std::uint32_t outcome = 0; outcome < outcomes; ++outcome) {
      stage.rules.push_back(r);
      std::uint32_t digits = outcome;
      for (const Symbol child : upper.body(r)) {
        stage.rules.push_back(lower.firsts[child] + digits % m);
        digits /= m;
        for (const Symbol symbol : lower.body(stage.rules.back())) symbols.push_back(symbol);
      }
    }
  }
  hold_symbols(stage, symbols, narrow);
  return stage;
}

// The nodes at one depth of a batch of trees.
template <class T>
struct Frontier {
  const T* symbols;
  std::span<Stream> streams;     // of each tree
  std::span<std::size_t> sizes;  // of each tree; replaced by those of the next depth
  bool alike;                    // whether they all have one size
};

// Writes the symbols below each node to `out`, and with Record its row to `rows`. Returns the end of `out`.
// A row is copied as Bytes bytes, unless that is 0.
template <class T, std::size_t Bytes, bool Equal, bool Fixed, bool Record>
T* expand_as(const Stage& stage, const Frontier<T>& above, T* out, std::uint32_t* rows) {
  const T *const table = std::get<Buffer<T>>(stage.symbols).data(), *in = above.symbols;
  const std::uint32_t *const firsts = stage.firsts.data(), *const offsets = stage.offsets.data();
  const Stage::Slot* const slots = stage.slots.data();
  const std::size_t choices = stage.choices, per_word = stage.per_word, width = stage.width;
  const auto emit = [&](std::size_t row) {
    const std::size_t length = Fixed ? width : offsets[row + 1] - offsets[row];
    std::memcpy(out, table + (Fixed ? row * width : offsets[row]), Bytes > 0 ? Bytes : length * sizeof(T));
    out += length;
    if constexpr (Record) *rows++ = static_cast<std::uint32_t>(row);
  };
  for (std::size_t tree = 0; tree < above.sizes.size(); ++tree) {
    Stream random = above.streams[tree];
    const T *const start = out, *const end = in + above.sizes[tree];
    while (in < end) {
      std::uint64_t bits = random();
      if constexpr (Equal) {
        for (const T* const stop = in + std::min<std::size_t>(per_word, end - in); in < stop; ++in) {
          const auto product = static_cast<__uint128_t>(bits) * choices;
          bits = static_cast<std::uint64_t>(product);
          emit(*in * choices + static_cast<std::uint64_t>(product >> 64));
        }
      } else {
        // The high half of the product picks a slot, and the low half one of its two rules.
        const std::uint32_t first = firsts[*in], size = firsts[*in + 1] - first;
        const auto product = static_cast<__uint128_t>(bits) * size;
        const std::uint32_t slot = first + static_cast<std::uint32_t>(product >> 64);
        const std::uint32_t kept =
            -static_cast<std::uint32_t>(static_cast<std::uint64_t>(product) < slots[slot].keep);
        emit((slot & kept) | (slots[slot].other & ~kept));
        ++in;
      }
    }
    above.streams[tree] = random;
    above.sizes[tree] = out - start;
  }
  return out;
}

template <class T, std::size_t Bytes>
T* expand_in_bytes(const Stage& stage, const Frontier<T>& above, T* out, std::uint32_t* rows) {
  const auto flag = [](bool value, const auto& then) {
    return value ? then(std::true_type{}) : then(std::false_type{});
  };
  return flag(stage.choices > 0, [&]<class Equal>(Equal) {
    return flag(stage.width > 0, [&]<class Fixed>(Fixed) {
      return rows ? expand_as<T, Bytes, Equal::value, Fixed::value, true>(stage, above, out, rows)
                  : expand_as<T, Bytes, Equal::value, Fixed::value, false>(stage, above, out, rows);
    });
  });
}

template <class T>
T* expand_stage(const Stage& stage, const Frontier<T>& above, T* out, std::uint32_t* rows) {
  const std::size_t bytes = stage.longest * sizeof(T);
  if constexpr (sizeof(T) == 2) {
    if (const std::size_t nodes = above.sizes[0];
        above.alike && !rows && UnrolledStage::serves(stage, nodes)) {
      UnrolledStage::expand(stage, above.streams, nodes, above.symbols, out);
      std::ranges::fill(above.sizes, nodes * stage.width);
      return out + above.sizes.size() * above.sizes[0];
    }
    if (bytes <= 8) return expand_in_bytes<T, 8>(stage, above, out, rows);
  }
  return (bytes <= 16 ? expand_in_bytes<T, 16> : expand_in_bytes<T, 0>)(stage, above, out, rows);
}

template <class T>
class LayeredSampler : public Sampler {
 public:
  LayeredSampler(const LayeredGrammar& grammar, std::span<const Stage> stages)
      : grammar_(grammar), stages_(stages), rules_(grammar.depth() + 1) {}

  void draw(std::uint64_t key, std::uint64_t first, std::size_t count, Corpus& out) override {
    if (count == 0) return;
    streams_.resize(count, Stream(0));
    for (std::size_t i = 0; i < count; ++i) streams_[i] = Stream(derive(key, first + i));
    sizes_.assign(count, 1);
    above_.assign(count, 0);
    auto* const direct = std::get_if<Buffer<T>>(&out.tokens);
    for (const Stage& stage : stages_) {
      if (above_.size() > 1 << 20) poll_interrupt();
      Buffer<T>& below = direct && &stage == &stages_.back() ? *direct : below_;
      below.clear();
      below.resize(above_.size() * stage.longest + kSpareSymbols);
      rows_.resize(out.list ? above_.size() : 0);
      const T* end = expand_stage<T>(stage, {above_.data(), streams_, sizes_, grammar_.fixed()}, below.data(),
                                     out.list ? rows_.data() : nullptr);
      below.resize(end - below.data());
      if (out.list) keep_rules(stage);
      if (&below == &below_) above_.swap(below_);
    }
    if (!direct) std::visit([&](auto& tokens) { tokens.assign(above_.begin(), above_.end()); }, out.tokens);
    out.offsets.resize(count + 1);
    std::partial_sum(sizes_.begin(), sizes_.end(), out.offsets.begin() + 1);
    if (out.list) write_derivations(out);
  }

 private:
  void keep_rules(const Stage& stage) {
    if (stage.rules.empty()) return rules_[stage.level].swap(rows_);
    const std::size_t children = stage.level == 0 ? 1 : grammar_.arity(stage.level - 1);
    Buffer<std::uint32_t>&upper = rules_[stage.level], &lower = rules_[stage.level + 1];
    upper.resize(rows_.size());
    lower.resize(rows_.size() * children);
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const std::uint32_t* rules = &stage.rules[rows_[i] * (children + 1)];
      upper[i] = rules[0];
      for (std::size_t k = 0; k < children; ++k) lower[i * children + k] = rules[k + 1];
    }
  }

  void write_any_steps(Corpus& out) {
    PreOrder order(grammar_);
    for (std::size_t t = 0; t < grammar_.depth(); ++t) order.read_from(t, rules_[t + 1].data());
    for (const Symbol root : rules_[0])
      out.step_offsets.push_back(order.write(root, out.steps.data() + out.step_offsets.back()) -
                                 out.steps.data());
  }

  void write_fixed_steps(Corpus& out) {
    if (places_.empty()) places_ = pre_order_places(grammar_);
    const std::size_t trees = rules_[0].size(), each = out.steps.size() / trees;
    for (std::size_t i = 0; i < trees; ++i) {
      std::uint32_t* const steps = &out.steps[i * each];
      steps[0] = grammar_.first_rule(grammar_.depth()) + rules_[0][i];
      for (std::size_t t = 0; t < places_.size(); ++t) {
        const std::uint32_t first = grammar_.first_rule(t), *rule = &rules_[t + 1][i * places_[t].size()];
        for (const std::uint32_t place : places_[t]) steps[place] = first + *rule++;
      }
      out.step_offsets.push_back(static_cast<std::int64_t>((i + 1) * each));
    }
  }

  void write_derivations(Corpus& out) {
    const std::size_t last = grammar_.depth() - 1;
    std::size_t steps = 0;
    for (const auto& rules : rules_) steps += rules.size();
    out.steps.resize(steps);
    grammar_.fixed() ? write_fixed_steps(out) : write_any_steps(out);
    const std::vector<Production>& list = out.list->rules();
    out.hidden.resize(out.token_count());
    Symbol* hidden = out.hidden.data();
    const Production* const lowest = &list[grammar_.first_rule(last)];
    for (const std::uint32_t number : rules_.back()) {
      const Symbol head = lowest[number].head;
      const std::size_t words = lowest[number].body.size();
      // The usual bodies are too short for a loop to pay.
      if (words <= 3) {
        hidden[0] = hidden[words / 2] = hidden[words - 1] = head;
      } else {
        std::fill_n(hidden, words, head);
      }
      hidden += words;
    }
    if (!out.binary()) return;
    for (const std::uint32_t step : out.steps) {
      if (step >= grammar_.first_rule(last + 1)) continue;
      const Production& rule = list[step];
      out.shapes.push_back(rule.body.size() == 2);
      if (rule.body.size() == 2) out.rules.push_back({rule.head, rule.body[0].id, rule.body[1].id});
    }
  }

  const LayeredGrammar& grammar_;
  std::span<const Stage> stages_;
  std::vector<Stream> streams_;
  std::vector<std::size_t> sizes_;
  Buffer<T> above_, below_;
  Buffer<std::uint32_t> rows_;
  std::vector<Buffer<std::uint32_t>> rules_;  // by level
  Places places_;
};

}  // namespace

LayeredTables::LayeredTables(const LayeredGrammar& grammar) : grammar_(&grammar) {
  RuleLayer root;
  for (Symbol a = 0; a < grammar.symbols(0); ++a) root.add_rule({&a, 1}, grammar.log_root()[a]);
  root.end_head();
  const auto layer = [&](std::size_t level) -> const RuleLayer& {
    return level == 0 ? root : grammar.layers()[level - 1];
  };
  bool narrow = true;
  for (std::size_t t = 0; t <= grammar.depth(); ++t) narrow = narrow && grammar.symbols(t) <= 1 << 16;
  // The lowest layers have the most nodes, so they are joined first.
  for (std::size_t level = grammar.depth() + 1; level > 0;) {
    auto joined = level > 1 ? joined_stage(layer(level - 2), layer(level - 1), narrow) : std::nullopt;
    level -= joined ? 2 : 1;
    Stage& stage = stages_.emplace_back(joined ? std::move(*joined) : single_stage(layer(level), narrow));
    stage.level = level;
    if (stage.choices > 0) stage.per_word = choices_per_word(stage.choices);
  }
  std::ranges::reverse(stages_);
}

std::unique_ptr<Sampler> LayeredTables::sampler() const {
  if (std::holds_alternative<Buffer<Symbol>>(stages_[0].symbols))
    return std::make_unique<LayeredSampler<Symbol>>(*grammar_, stages_);
  return std::make_unique<LayeredSampler<std::uint16_t>>(*grammar_, stages_);
}

}  // namespace randlang
