#include "inference/evidence/fixed_tree.hpp"

#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

// With less between a message's top and its floor, so many results would be in doubt that T does not pay.
constexpr double kLeastRangeBits = 44;

template <class T>
PackedLayer<T> pack_layer(std::span<const Wide> weights, std::size_t arity) {
  constexpr double kBits = std::numeric_limits<T>::max_exponent - 4;
  PackedLayer<T> packed;
  double lightest = 0;  // as a power of 2
  for (const Wide weight : weights) {
    packed.weights.push_back(static_cast<T>(weight.value()));
    if (weight) lightest = std::min(lightest, weight.power());
  }
  const double top = std::floor(kBits / arity) - 1;
  const double bottom = std::max(std::ceil(-(kBits + lightest) / arity), top - kBits);
  packed.top = static_cast<int>(top);
  if (lightest >= -kBits && top - bottom >= kLeastRangeBits) packed.floor = static_cast<T>(std::exp2(bottom));
  return packed;
}

}  // namespace

Tier::Tier(RuleLayer rules, std::size_t arity, Symbol child_symbols, std::uint32_t first_rule)
    : layer(std::move(rules)),
      arity(arity),
      child_symbols(child_symbols),
      first_rule(first_rule),
      weights(layer.rules()) {
  std::ranges::transform(layer.log_weights, weights.begin(), Wide::from_log);
  by_first = Groups<Headed>(child_symbols, [&](const auto& add) {
    for (Symbol head = 0; head < layer.heads(); ++head) {
      for (std::uint32_t rule = layer.firsts[head]; rule < layer.firsts[head + 1]; ++rule) {
        if (weights[rule]) add(layer.body(rule)[0], Headed{head, rule, weights[rule]});
      }
    }
  });
  packed = {pack_layer<float>(weights, arity), pack_layer<double>(weights, arity)};
}

std::shared_ptr<const FixedTree> FixedTree::of(const RuleLanguage& language) {
  const LayeredGrammar* const grammar = language.layered();
  return grammar && grammar->fixed() ? std::make_shared<FixedTree>(*grammar) : nullptr;
}

FixedTree::FixedTree(const LayeredGrammar& grammar) : widths{1, 1} {
  RuleLayer start;
  for (Symbol root = 0; root < grammar.symbols(0); ++root)
    start.add_rule({&root, 1}, grammar.log_root()[root]);
  start.end_head();
  tiers.emplace_back(std::move(start), 1, grammar.symbols(0), grammar.first_rule(grammar.depth()));
  for (std::size_t t = 0; t < grammar.depth(); ++t) {
    tiers.emplace_back(grammar.layers()[t], grammar.arity(t), grammar.symbols(t + 1), grammar.first_rule(t));
    widths.push_back(grammar.width(t + 1));
  }
}

double FixedTree::work(std::span<const std::int64_t> offsets) const {
  return offsets.empty() ? 0 : static_cast<double>(offsets.back() - offsets[0]) + (offsets.size() - 1);
}

void each_run(const FixedTree& tree, std::span<const std::int64_t> offsets, std::size_t words, int threads,
              const std::function<void(std::size_t, std::size_t, int)>& body) {
  Meter* const meter = Meter::current();
  if (meter) {
    meter->plan(tree.work(offsets));
    meter->begin(tree.work(offsets));
    meter->expect(tree.work(offsets));
  }
  const std::size_t size = offsets.size() - 1, step = std::max<std::size_t>(words / tree.length(), 1);
  parallel_for((size + step - 1) / step, threads, [&](std::size_t task, int worker) {
    const std::size_t first = task * step, count = std::min(step, size - first);
    body(first, count, worker);
    if (meter) meter->spend(tree.work(offsets.subspan(first, count + 1)));
  });
}

}  // namespace randlang::inference
