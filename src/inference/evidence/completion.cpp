// Sentences of open length that begin with a prompt. The path from the prompt's last word to the root is
// drawn upward, with the vectors that are due at each position. Subtrees to its left come from the chart, and
// those to its right from the rules alone.

#include <ranges>

#include "inference/evidence/charted.hpp"
#include "inference/prefixes.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

// After so many sentences past max_length, a chart of that length takes over.
constexpr int kCompletionTries = 200;

// A model's rules by each of their symbols.
class RulePlaces {
 public:
  explicit RulePlaces(const Model& model)
      : by_head(grouped(model, [](Symbol head, const Choice&) { return std::optional(head); })),
        by_left(grouped(model,
                        [](Symbol, const Choice& rule) {
                          return rule.kind == Choice::word ? std::nullopt : std::optional(rule.left);
                        })),
        by_right(grouped(model,
                         [](Symbol, const Choice& rule) {
                           return rule.kind == Choice::binary ? std::optional(rule.right) : std::nullopt;
                         })),
        model_(model),
        cumulative_(model.symbols) {}

  static std::pair<Symbol, Choice> rule(const Model& model, std::uint32_t number) {
    if (model.list) {
      const NormalForm& form = model.list->normal_form();
      const NormalRule& own = form.rules()[number];
      const std::size_t binary = form.binary().size(), unary = form.unary().size();
      const auto kind = number < binary           ? Choice::binary
                        : number < binary + unary ? Choice::unary
                                                  : Choice::word;
      return {own.head, {kind, number, own.left, own.right}};
    }
    const Symbol N = model.symbols;
    const auto first = static_cast<std::uint32_t>(model.first_word_rule());
    if (number >= first) return {(number - first) / model.words, {Choice::word, number}};
    return {number / (N * N), {Choice::binary, number, number / N % N, number % N}};
  }

  Choice draw(Symbol head, Stream& random) const {
    const auto numbers = by_head[head];
    const std::vector<double>& sums = cumulative_[head].get([&] {
      std::vector<double> made;
      double sum = 0;
      for (const std::uint32_t number : numbers) made.push_back(sum += std::exp(model_.log_weights[number]));
      return made;
    });
    const auto place = std::ranges::lower_bound(sums, random.uniform() * sums.back());
    return rule(model_, numbers[place - sums.begin()]).second;
  }

  const Groups<std::uint32_t> by_head, by_left, by_right;

 private:
  template <class Key>
  static Groups<std::uint32_t> grouped(const Model& model, const Key& key) {
    return {model.symbols, [&](const auto& add) {
              for (std::uint32_t number = 0; number < model.log_weights.size(); ++number) {
                if (number % (1 << 20) == 0) poll_interrupt();
                if (model.log_weights[number] == -kInfinity) continue;
                const auto [head, choice] = rule(model, number);
                if (const auto symbol = key(head, choice)) add(*symbol, number);
              }
            }};
  }

  const Model& model_;
  std::vector<Lazy<std::vector<double>>> cumulative_;
};

// Completes one prompt of at least one word, whose chart is full.
class Completer {
 public:
  Completer(const Model& model, const RulePlaces& rules, const Batch& batch, const Prefixes& prefixes,
            Tracer& tracer, std::uint32_t owner)
      : model_(model),
        rules_(rules),
        chart_(batch.chart),
        member_(batch.plan.members()[owner]),
        last_(batch.plan.leaves(member_).back()),
        tracer_(tracer),
        due_(member_.length * model.symbols) {
    for (std::size_t j = 0; j < member_.length; ++j) expand(prefixes.due(owner, j), &due_[j * model.symbols]);
    for (const Headed& rule : model.lexicon[last_.left])
      ends_.push_back(due(last_.start, rule.head) * rule.weight);
  }

  // Of the sentences that begin with the prompt.
  Wide weight() const { return std::accumulate(ends_.begin(), ends_.end(), Wide()); }

  // Gives up once the sentence has more than `most` words.
  std::optional<Traced> draw(Stream& random, std::size_t most) {
    const Headed& word = model_.lexicon[last_.left][pick(ends_, &random)];
    climb(word.head, random);
    std::vector<Symbol> open;
    for (const Step& step : path_ | std::views::reverse) {
      if (!step.left && step.rule.kind == Choice::binary) open.push_back(step.rule.right);
    }
    std::vector<std::pair<Symbol, Choice>> rest;
    for (std::size_t length = member_.length + open.size(); length > most || !open.empty();) {
      if (length > most) return std::nullopt;
      if (rest.size() % 4096 == 0) poll_interrupt();
      const Choice rule = rules_.draw(open.back(), random);
      rest.emplace_back(open.back(), rule);
      open.pop_back();
      length += rule.kind == Choice::binary;
      if (rule.kind == Choice::binary) open.push_back(rule.right);
      if (rule.kind != Choice::word) open.push_back(rule.left);
    }
    Traced tree;
    tree.start(model_, path_.empty() ? word.head : path_.back().head);
    for (const Step& step : path_ | std::views::reverse) {
      tree.add(model_, step.head, step.rule);
      if (step.left) tracer_.grow(*step.left, step.rule.left, tree, &random);
    }
    const bool masked = last_.left == model_.words;
    tree.add(model_, word.head,
             {Choice::word, masked ? tracer_.unmask(last_, word.head, random) : word.number});
    for (const auto& [head, rule] : rest) tree.add(model_, head, rule);
    tree.finish(model_, &random);
    return tree;
  }

 private:
  struct Step {
    Symbol head;
    Choice rule;
    const Cell* left;  // the finished left child, where the path takes the right one
  };

  void expand(Slot slot, Wide* out) {
    chart_.read(slot, entries_);
    for (const Entry& entry : entries_) out[entry.symbol] = entry.value;
  }

  Wide due(std::size_t position, Symbol symbol) const { return due_[position * model_.symbols + symbol]; }
  Slot span(std::size_t start, std::size_t end) const { return Plan::ending_at(member_, end) + start; }

  // A symbol that begins at j is a first child, or a right child of a parent that begins at some i < j, or
  // at 0 the root.
  void climb(Symbol symbol, Stream& random) {
    path_.clear();
    const std::size_t N = model_.symbols;
    std::vector<Wide> weights, starts;
    for (std::size_t j = last_.start, read = 0;; symbol = path_.back().head) {
      poll_interrupt();
      if (std::exchange(read, j) != j) {
        ending_.assign(j * N, {});
        for (std::size_t i = 0; i < j; ++i) expand(span(i, j), &ending_[i * N]);
      }
      const auto weigh_starts = [&](Symbol head, Symbol left) {
        starts.assign(j, {});
        for (std::size_t i = 0; i < j; ++i) {
          if (due(i, head) && ending_[i * N + left]) starts[i] = due(i, head) * ending_[i * N + left];
        }
        return std::accumulate(starts.begin(), starts.end(), Wide());
      };
      const auto firsts = rules_.by_left[symbol], rights = rules_.by_right[symbol];
      weights.clear();
      for (std::size_t r = 0; r < firsts.size() + (j > 0 ? rights.size() : 0); ++r) {
        const bool first = r < firsts.size();
        const auto [head, rule] = RulePlaces::rule(model_, first ? firsts[r] : rights[r - firsts.size()]);
        const Wide above = first ? due(j, head) : weigh_starts(head, rule.left);
        weights.push_back(above ? above * Wide::from_log(model_.log_weights[rule.rule]) : above);
      }
      if (j == 0) weights.push_back(model_.root_weight(symbol));
      const std::size_t r = pick(weights, &random);
      const bool first = r < firsts.size();
      if (!first && j == 0) return;
      const auto [head, rule] = RulePlaces::rule(model_, first ? firsts[r] : rights[r - firsts.size()]);
      path_.push_back({head, rule, nullptr});
      if (first) continue;
      weigh_starts(head, rule.left);
      const std::size_t i = pick(starts, &random);
      path_.back().left = &tracer_.cell(span(i, j));
      j = i;
    }
  }

  const Model& model_;
  const RulePlaces& rules_;
  const Chart& chart_;
  const Plan::Member& member_;
  const Cell& last_;
  Tracer& tracer_;
  Buffer<Wide> due_, ending_;  // by position and symbol; the second for the spans that end at j
  std::vector<Wide> ends_;     // for each rule of the last word
  std::vector<Step> path_;     // from the last word up
  std::vector<Entry> entries_;
};

// Draws the trees that are still missing for some prompts, from charts of the longest length allowed.
void complete_within(Scorer::Engine& engine, const Sentences& prompts, std::span<const std::size_t> wanted,
                     std::size_t most, const Spellings& spellings, const Draws& draws,
                     std::vector<Traced>& trees) {
  OwnSentences padded;
  for (const std::size_t i : wanted) padded.add(prompts, i, engine.model.words, most);
  const Pass pass{.threads = draws.threads, .first = Form::dense_double, .every_entry = true};
  engine.run(padded.view(), pass, [&](const Batch& batch) {
    Tracer tracer = spellings.tracer(engine.model, batch);
    batch.each_trusted([&](const Plan::Member& member, std::uint32_t owner) {
      const std::size_t i = wanted[member.sentence], least = prompts.length(i);
      std::vector<Wide> lengths;
      for (std::size_t n = least; n <= most; ++n)
        lengths.push_back(batch.chart.total(tracer.cell(Plan::ending_at(member, n))));
      if (batch.chart.doubts[owner] || !std::accumulate(lengths.begin(), lengths.end(), Wide())) return;
      for (std::size_t k = 0; k < draws.samples; ++k) {
        Traced& tree = trees[i * draws.samples + k];
        if (tree.log_weight > -kInfinity) continue;
        Stream random(derive(draw_stream(draws.seed, i, k)(), 0));
        tree = tracer.trace(tracer.cell(Plan::ending_at(member, least + pick(lengths, &random))), &random);
      }
    });
  });
}

}  // namespace

std::vector<Traced> chart_completions(Scorer::Engine& engine, const Sentences& given, const Draws& draws) {
  const Model& model = engine.model;
  if (const RuleLanguage* list = model.own_list()) list->sampler();  // It refuses sentences without an end.
  const Wide total = engine.tables.descents().total;  // Under limits, this refuses such symbols itself.
  require(model.limits || close(total, Wide(1), 1e-6),
          "this grammar cannot be sampled: a derivation may meet a symbol without rules");
  const bool capped = model.limits && model.limits->max_length != Bernoulli::kNoLimit;
  const std::size_t most = capped ? model.limits->max_length : kMaxLength;
  OwnSentences padded;
  for (std::size_t i = 0; i < given.size(); ++i) {
    padded.add(given, i, model.words, model.limits ? model.limits->min_length : 1);
  }
  const Sentences prompts = padded.view();
  const RulePlaces rules(model);
  const Spellings spellings(model);
  std::vector<Traced> trees(prompts.size() * draws.samples);
  std::vector<std::uint8_t> too_long(prompts.size());
  const Pass pass{.threads = draws.threads, .every_entry = true, .prefixes = true};
  engine.run(prompts, pass, [&](const Batch& batch) {
    const Prefixes prefixes = Prefixes::of_plain_law(model, batch);
    Tracer tracer = spellings.tracer(model, batch);
    batch.each_trusted([&](const Plan::Member& member, std::uint32_t owner) {
      const std::size_t i = member.sentence;
      if (batch.chart.doubts[owner] || member.length > most) return;
      Completer completer(model, rules, batch, prefixes, tracer, owner);
      const std::array kinds{completer.weight(), given.length(i) == 0 ? model.empty : Wide()};
      for (std::size_t k = 0; k < draws.samples && kinds[0] + kinds[1] && !too_long[i]; ++k) {
        Stream random = draw_stream(draws.seed, i, k);
        Traced& tree = trees[i * draws.samples + k];
        if (pick(kinds, &random) == 1) {
          tree.finish(model, &random);
          continue;
        }
        std::optional<Traced> drawn = completer.draw(random, most);
        require(drawn || capped, "a sentence has more than 2^28 words");
        for (int tries = 1; !drawn && tries < kCompletionTries; ++tries) drawn = completer.draw(random, most);
        too_long[i] = !drawn;
        if (drawn) tree = std::move(*drawn);
      }
    });
  });
  std::vector<std::size_t> wanted;
  for (std::size_t i = 0; i < prompts.size(); ++i) {
    if (too_long[i]) wanted.push_back(i);
  }
  if (!wanted.empty()) complete_within(engine, prompts, wanted, most, spellings, draws, trees);
  return trees;
}

}  // namespace randlang::inference
