#include <algorithm>
#include <cmath>

#include "rules/components.hpp"
#include "rules/normal_form_data.hpp"

namespace randlang {
namespace {

std::vector<double> logs(std::span<const Extended> values) {
  std::vector<double> out;
  for (const Extended value : values) out.push_back(value > 0 ? std::log(value) : -kInfinity);
  return out;
}

ShortRules reachable_rules(const RuleList& list) {
  ShortRules grammar(list);
  const std::vector<bool> reached = grammar.reached();
  std::erase_if(grammar.rules, [&](const ShortRule& rule) { return !reached[rule.head]; });
  return grammar;
}

// Each rule is multiplied by its children's probabilities of having words and divided by its head's. These
// factors cancel along a tree, so their rounding errors do not reach a sentence's probability.
std::vector<Step> steps_of(const ShortRules& grammar, const Endings& endings, const Likeliest& likeliest) {
  const std::vector<double> some = logs(endings.nonempty), none = logs(endings.empty);
  std::vector<Step> steps;
  for (const ShortRule& rule : grammar.rules) {
    if (some[rule.head] == -kInfinity) continue;
    const auto add = [&](StepKind shape, Symbol left, Symbol right, double below, Symbol before,
                         Symbol after) {
      const Symbol dropped = std::min(before, after);
      if (dropped != kNone) below += none[dropped];
      if (below == -kInfinity) return;
      const double best = rule.log_probability + (dropped == kNone ? 0 : likeliest.log_probability[dropped]);
      const double weight = rule.log_probability + (below - some[rule.head]);
      steps.push_back({{rule.head, left, right, weight, best}, shape, rule.origin, before, after});
    };
    const auto [left, right] = rule.symbols;
    if (rule.word != kNone) add(StepKind::lexical, rule.word, 0, 0, kNone, kNone);
    if (rule.size == 1) add(StepKind::unary, left, 0, some[left], kNone, kNone);
    if (rule.size == 2) {
      add(StepKind::binary, left, right, some[left] + some[right], kNone, kNone);
      add(StepKind::unary, left, 0, some[left], kNone, right);
      add(StepKind::unary, right, 0, some[right], left, kNone);
    }
  }
  return steps;
}

struct Draft {
  NormalRule rule;
  StepKind shape;
  Origin origin;
};

// A symbol A on a cycle gets a twin A', which takes the steps that leave the cycles. A chain from A climbs to
// later symbols, crosses to a twin and descends through earlier twins: the two triangles of the elimination.
std::vector<Draft> without_cycles(ShortRules& grammar, std::span<const Step> steps, const UnaryCycles& cycles,
                                  std::vector<Symbol>& twin) {
  const auto& paths = cycles.paths;
  twin.assign(cycles.exit(), kNone);
  std::vector<Draft> drafts;
  const auto unary = [&](Symbol head, Symbol child, double weight, Origin origin) {
    const double best = origin.path == kNone ? 0 : paths.entries[origin.path].weight.best;
    drafts.push_back({{head, child, 0, weight, best}, StepKind::unary, origin});
  };
  for (const Symbol a : paths.order) {
    if (!cycles.contains(a)) continue;
    if (cycles.log_exit(a) > -kInfinity) twin[a] = grammar.add_symbol(grammar.names[a] + "'");
    for (const std::uint32_t path : paths.upper[a]) {
      const Symbol b = paths.entries[path].to;
      const bool crosses = b == cycles.exit();
      unary(a, crosses ? twin[a] : b, paths.entries[path].weight.log - paths.gap[a].log,
            {.loops_above = a, .path = crosses ? kNone : path});
    }
    for (const std::uint32_t path : paths.lower[a]) {
      const Symbol b = paths.entries[path].to;
      if (twin[b] == kNone) continue;
      const double weight = paths.entries[path].weight.log - paths.gap[b].log + cycles.log_exit(b);
      unary(twin[a], twin[b], weight - cycles.log_exit(a), {.path = path, .loops_below = b});
    }
  }
  for (std::uint32_t s = 0; s < steps.size(); ++s) {
    if (cycles.on_cycle(s)) continue;
    NormalRule rule = steps[s].rule;
    if (cycles.contains(rule.head)) {
      rule.log_probability -= cycles.log_exit(rule.head);
      rule.head = twin[rule.head];
    }
    drafts.push_back({rule, steps[s].shape, {.step = s}});
  }
  return drafts;
}

void drop_unreachable(std::vector<Draft>& drafts, Symbol symbols, Symbol root) {
  std::vector<Edge> edges;
  for (const auto& [rule, shape, origin] : drafts) {
    if (shape != StepKind::lexical) edges.emplace_back(rule.head, rule.left);
    if (shape == StepKind::binary) edges.emplace_back(rule.head, rule.right);
  }
  const std::vector<bool> reached = reachable(symbols, edges, root);
  std::erase_if(drafts, [&](const Draft& draft) { return !reached[draft.rule.head]; });
}

std::vector<std::uint32_t> heights_of(std::span<const Draft> drafts, Symbol symbols) {
  std::vector<Edge> edges;
  for (const Draft& draft : drafts) {
    if (draft.shape == StepKind::unary) edges.emplace_back(draft.rule.head, draft.rule.left);
  }
  const Components components(symbols, edges);
  std::ranges::sort(edges, {}, [&](Edge edge) { return components.of[edge.first]; });
  std::vector<std::uint32_t> heights(symbols);
  for (const auto& [head, child] : edges) heights[head] = std::max(heights[head], heights[child] + 1);
  return heights;
}

}  // namespace

NormalForm::Data::Data(const RuleList& list)
    : list_rules(list.rules().size()),
      grammar(reachable_rules(list)),
      likeliest_empty(grammar, Yield::empty),
      endings(grammar, likeliest_empty),
      steps(steps_of(grammar, endings, likeliest_empty)),
      cycles(grammar.symbols(), steps),
      log_endings(logs(std::span(endings.any).first(list.symbol_names().size()))),
      empty_rules(grammar.symbols()) {
  for (std::uint32_t r = 0; r < grammar.rules.size(); ++r) {
    const ShortRule& rule = grammar.rules[r];
    if (rule.word != kNone || endings.empty[rule.head] == 0) continue;
    Extended share = rule.probability / endings.empty[rule.head];
    for (const Symbol child : rule.children()) share *= endings.empty[child];
    if (share > 0) empty_rules[rule.head].emplace_back(r, share);
  }
  std::vector<Draft> drafts = without_cycles(grammar, steps, cycles, twins);
  drop_unreachable(drafts, grammar.symbols(), grammar.start);
  heights = heights_of(drafts, grammar.symbols());
  std::ranges::stable_sort(drafts, {}, [&](const Draft& draft) {
    return std::tuple(draft.shape, draft.shape == StepKind::unary ? heights[draft.rule.head] : 0,
                      draft.rule.head);
  });
  for (const Draft& draft : drafts) {
    rules.push_back(draft.rule);
    origins.push_back(draft.origin);
    binary += draft.shape == StepKind::binary;
    unary += draft.shape == StepKind::unary;
  }
  if (std::ranges::max(endings.empty) > 0) return;
  for (const Origin& origin : origins) {
    plain_origins.push_back(origin.step == kNone ? kNone : steps[origin.step].origin);
  }
}

NormalForm::NormalForm(const RuleList& list) : data_(std::make_shared<Data>(list)) {}

const std::vector<std::string>& NormalForm::symbol_names() const { return data_->grammar.names; }
Symbol NormalForm::root() const { return data_->grammar.start; }

std::span<const NormalRule> NormalForm::rules() const { return data_->rules; }
std::span<const NormalRule> NormalForm::binary() const { return rules().first(data_->binary); }
std::span<const NormalRule> NormalForm::unary() const { return rules().subspan(data_->binary, data_->unary); }
std::span<const NormalRule> NormalForm::lexical() const {
  return rules().subspan(data_->binary + data_->unary);
}
std::span<const std::uint32_t> NormalForm::heights() const { return data_->heights; }
std::span<const std::uint32_t> NormalForm::plain_origins() const { return data_->plain_origins; }
bool NormalForm::has_cycles() const { return !data_->cycles.paths.entries.empty(); }

double NormalForm::log_empty() const { return std::log(data_->endings.empty[root()]); }
double NormalForm::log_nonempty() const { return std::log(data_->endings.nonempty[root()]); }
std::span<const double> NormalForm::log_endings() const { return data_->log_endings; }

}  // namespace randlang
