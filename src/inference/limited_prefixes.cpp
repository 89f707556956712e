#include "inference/limited_prefixes.hpp"

#include "inference/prefixes.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

using Member = Plan::Member;

// The layers are doubled until the last can hold at most this share of any entry.
constexpr double kNegligible = 1e-8;

bool is_capped(const Bernoulli& law) { return law.max_length != Bernoulli::kNoLimit; }

// From this many unknown trees on, a sentence is surely too long, or surely long enough.
std::size_t settled_layer(const Bernoulli& law) {
  return is_capped(law) ? law.max_length : law.min_length - 1;
}

// The depth of a word is about the root of the length, with a geometric tail.
std::size_t usual_layers(const Bernoulli& law, std::size_t length, LimitedPrefixes::Kind kind) {
  double layers = 26 + 7 * std::sqrt(length);
  if (kind == LimitedPrefixes::Kind::fragment)
    layers += std::min(9 * std::sqrt(law.max_length), 20 / (2 * law.p_emit - 1));
  return std::min(static_cast<std::size_t>(layers), settled_layer(law));
}

}  // namespace

LimitedPrefixes::LimitedPrefixes(const Model& model, const Batch& batch, Kind kind)
    : law_(model.limits.value()), batch_(batch), chart_(batch.chart), kind_(kind) {}

Wide LimitedPrefixes::walk(const Member& member, std::uint32_t owner, Slot first) {
  owner_ = owner;
  for (std::size_t last = usual_layers(law_, member.length, kind_);;
       last = std::min(2 * last, settled_layer(law_))) {
    prepare(member.length, last);
    const std::optional<Wide> ending = try_walk(member, first);
    if (ending || (chart_.doubts[owner] && !batch_.bounded)) return ending.value_or(Wide());
  }
}

std::size_t LimitedPrefixes::top(std::size_t position) const {
  return std::min<std::size_t>(last_, law_.max_length - position);
}

void LimitedPrefixes::prepare(std::size_t length, std::size_t last_layer) {
  if (length == length_ && last_layer == last_) return;
  length_ = length;
  last_ = last_layer;
  const std::size_t layers = last_ + 1, table = layers * (length + 1);
  std::size_t slots = batch_.plan.slots() + batch_.plan.levels()[0].size() + batch_.totals.size();
  const auto take = [&](std::size_t count) { return static_cast<Slot>((slots += count) - count); };
  due_ = take(table);
  ended_ = take(kind_ == Kind::fragment ? table : 0);
  for (Slot* run : {&joined_, &crossed_, &ended_here_, &nodes_, &deeper_nodes_}) *run = take(layers);
  spare_ = take(2);
  require(slots < 0x1p31, "a sentence of ", length, " words is past the limit of the chart");
  chart_.extend(slots);

  // The first of k trees is a word, or two trees.
  within_.resize((length + 2) * layers);
  const Wide p(law_.p_emit), q(1 - law_.p_emit);
  for (std::size_t words = length + 2; words-- > 0;) {
    poll_interrupt();
    for (std::size_t k = layers; k-- > 0;) {
      within(words, k) = words > length || k == last_ || k == 0
                             ? Wide::from_log(log_within_limits(law_, words, k))
                             : p * within(words + 1, k - 1) + q * within(words, k + 1);
    }
  }
  beyond_ = last_ == settled_layer(law_)
                ? Wide()
                : Wide::from_log(log_within_limits(Bernoulli(law_.p_emit, 1, law_.max_length), 0, last_));
}

Slot LimitedPrefixes::descend(Slot from, Slot to, std::size_t map) {
  const Cell step = cell(to, from);
  chart_.descend({&step, 1}, map);
  return to;
}

// Each layer is the sum of its sources and of one step from the layer below.
void LimitedPrefixes::climb(std::size_t position, std::size_t step, std::size_t closure) {
  for (std::size_t k = 0; k <= top(position); ++k) {
    std::vector<Term>& terms = sources_[k];
    if (k > 0) terms.push_back({descend(sums_[k - 1].as_left, spare_, step)});
    if (k == last_) {
      chart_.mix(cell(spare_ + 1), terms);
      terms = {{descend(spare_ + 1, spare_, closure)}};
    }
    // The root's law may hold zeros, which a sum would take for underflow.
    if (k == 0 && position == 0) {
      chart_.begin(sums_[0].as_left);
    } else {
      chart_.mix(sums_[k], terms);
    }
  }
}

// The expected number of nodes with each symbol. One at depth k has k unknown trees beside its path.
void LimitedPrefixes::begin_fragment() {
  chart_.begin(nodes_ + last_);
  for (std::size_t i = last_; i-- > 0;) descend(nodes_ + i + 1, nodes_ + i, Descents::kDownStep);
  for (std::size_t i = 0; i <= last_; ++i) descend(nodes_ + i, deeper_nodes_ + i, Descents::kDownClosure);
}

// ended(k, j)[a]: the probability that the yield of a is k unknown trees and then the first j words.
void LimitedPrefixes::end_at(const Member& member, std::size_t position) {
  const Slot spans = Plan::ending_at(member, position);
  std::vector<Cell> cells;
  for (std::size_t k = 0; k <= top(position); ++k) {
    cells.push_back(cell(joined_ + k, ended(k, 1), spans + 1, position - 1));
    sources_[k].clear();
    if (position > 1 || k == 0) sources_[k].push_back({position > 1 ? cells[k].as_left : spans});
    sums_[k] = cell(ended(k, position));
    sums_[k].as_right = ended_here_ + k;
  }
  if (position > 1) chart_.ascend(cells);
  climb(position, Descents::kUpStep, Descents::kUpClosure);
}

// A right child is due after a left one that lies within the words, or that reaches back beyond them.
void LimitedPrefixes::advance_to(const Member& member, std::size_t position) {
  const Slot spans = Plan::ending_at(member, position), skip = kind_ == Kind::fragment ? 1 : 0;
  std::vector<Cell> cells;
  for (std::size_t k = 0; k <= top(position); ++k) {
    sources_[k].clear();
    sums_[k] = cell(due(k, position));
    const auto add = [&](const Cell& source) {
      cells.push_back(source);
      sources_[k].push_back({source.as_left});
    };
    if (position > skip) add(cell(joined_ + k, spans + skip, due(k, skip), position - skip));
    if (kind_ == Kind::fragment)
      add(cell(crossed_ + k, ended_here_, k == last_ ? deeper_nodes_ : nodes_ + (last_ - k), k + 1));
  }
  chart_.advance(cells);
  climb(position, Descents::kLeftStep, Descents::kLeftClosure);
}

bool LimitedPrefixes::weigh(std::size_t position, Slot out) {
  const auto layer = [&](std::size_t k) -> Slot {
    if (kind_ == Kind::prefix || position > 0) return due(k, position);
    return k == last_ ? deeper_nodes_ : nodes_ + (last_ - k);
  };
  std::vector<Term> terms;
  for (std::size_t k = 0; k <= top(position); ++k) terms.push_back({layer(k), within(position + 1, k)});
  chart_.mix(cell(out), terms);
  if (!beyond_ || top(position + 1) < last_) return true;

  std::vector<Entry> sum, rest;
  chart_.read(out, sum);
  chart_.read(layer(last_), rest);
  for (auto* entries : {&sum, &rest}) std::ranges::sort(*entries, {}, &Entry::symbol);
  return std::ranges::all_of(rest, [&](const Entry& entry) {
    const auto all = std::ranges::lower_bound(sum, entry.symbol, {}, &Entry::symbol);
    return all != sum.end() && all->symbol == entry.symbol &&
           entry.value * beyond_ < all->value * Wide(kNegligible);
  });
}

std::optional<Wide> LimitedPrefixes::try_walk(const Member& member, Slot first) {
  sources_.assign(last_ + 1, {});
  sums_.resize(last_ + 1);
  if (kind_ == Kind::fragment) {
    begin_fragment();
  } else {
    for (std::size_t k = 0; k <= last_; ++k) sums_[k] = cell(due(k, 0));
    climb(0, Descents::kLeftStep, Descents::kLeftClosure);
  }
  for (std::size_t position = 0; position <= length_; ++position) {
    if (kind_ == Kind::fragment && position > 0 && std::cmp_less_equal(position, law_.max_length))
      end_at(member, position);
    if (std::cmp_greater_equal(position, law_.max_length)) {
      chart_.mix(cell(first + position), {});
      continue;
    }
    if (position > 0) advance_to(member, position);
    if (!weigh(position, first + position)) return std::nullopt;
  }
  Wide sum, highest;
  if (kind_ == Kind::prefix || std::cmp_greater(length_, law_.max_length)) return sum;
  for (std::size_t k = 0; k <= top(length_); ++k) {
    const bool lone_word = length_ == 1 && k == 0;
    highest = chart_.total(lone_word ? batch_.plan.leaves(member)[0] : cell(ended(k, length_), 0, 0, 1));
    sum += highest * within(length_, k);
  }
  if (top(length_) == last_ && sum * Wide(kNegligible) < highest * beyond_) return std::nullopt;
  return sum;
}

Sentences cut_to_limits(const Model& model, Sentences sentences) {
  if (model.limits && is_capped(*model.limits))
    sentences.limit = std::min<std::size_t>(sentences.limit, model.limits->max_length + 1);
  return sentences;
}

void score_limited_fragments(Scorer::Engine& engine, Sentences fragments,
                             std::span<const std::span<double>> outs, int threads) {
  const Model& model = engine.model;
  const Wide start =
      engine.tables.descents().total * Wide(mean_length(model.limits.value_or(Bernoulli())) + 1);
  const Pass pass{.threads = threads, .every_entry = true, .prefixes = true};
  engine.run(cut_to_limits(model, fragments), pass, [&](Batch batch) {
    batch.bounded = {};  // A fragment in doubt goes on to the next form.
    const Prefixes due(model, batch, Prefixes::Unwritten{});
    LimitedPrefixes walker(model, batch, LimitedPrefixes::Kind::fragment);
    batch.each_trusted([&](const Member& member, std::uint32_t owner) {
      const Wide ending = walker.walk(member, owner, due.due(owner, 0));
      if (batch.chart.doubts[owner]) return;
      std::vector<Wide> weights = due.weights(owner);
      weights.push_back(ending);
      const std::span<double> out = outs[member.sentence];
      weights.resize(out.size());
      write_log_ratios(start, weights, out.data());
    });
  });
}

}  // namespace randlang::inference
