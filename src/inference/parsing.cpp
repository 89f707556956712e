// Trees, read back from a chart from the root down: the best one, or random ones.

#include "inference/engine.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

using Member = Plan::Member;

struct Tree {
  double log_weight = -kInfinity;
  // A dense grammar has these three, and a list its derivation.
  std::vector<std::uint8_t> shape;
  std::vector<Rule> rules;
  std::vector<Symbol> hidden;
  Derivation derivation;
};

// Takes the numbers of normal rules back to a list's own. Null `random` asks for the best derivation.
void restore(const RuleLanguage& language, Tree& tree, Stream* random) {
  const NormalForm& form = language.normal_form();
  tree.derivation =
      random ? form.draw_derivation(tree.derivation, *random) : form.best_derivation(tree.derivation);
  tree.log_weight = language.list().log_probability(tree.derivation);
}

class Tracer {
 public:
  Tracer(const Model& model, const Batch& batch)
      : model_(model), chart_(batch.chart), cells_(batch.plan.slots()) {
    for (const Cell& cell : batch.plan.levels().items()) cells_[cell.as_left] = cells_[cell.as_right] = &cell;
  }

  Tree trace(const Cell& top, Stream* random) {
    const Symbol root = pick_root(top, random);
    Tree tree;
    tree.log_weight = model_.root_weight(root).log();
    const auto& dense = model_.dense_list;
    if (dense && !dense->root_rules.empty()) tree.derivation.push_back(dense->root_rules[root]);
    for (open_ = {{&top, root}}; !open_.empty();) {
      poll_interrupt();
      const auto [cell, head] = open_.back();
      open_.pop_back();
      Choice choice{Choice::unary, 0, head};
      while (choice.kind == Choice::unary) {
        choice = chart_.choose(*cell, choice.left, random);
        tree.log_weight += model_.log_weights[choice.rule];
        if (model_.own_list()) tree.derivation.push_back(dense ? dense->own_rules[choice.rule] : choice.rule);
      }
      if (!model_.own_list()) record(head, choice, tree);
      if (choice.kind == Choice::word) continue;
      open_.emplace_back(cells_[cell->right + choice.split], choice.right);
      open_.emplace_back(cells_[cell->left + choice.split], choice.left);
    }
    if (model_.own_list()) restore(*model_.own_list(), tree, random);
    return tree;
  }

 private:
  static void record(Symbol head, const Choice& choice, Tree& tree) {
    tree.shape.push_back(choice.kind == Choice::binary);
    if (choice.kind == Choice::word) return tree.hidden.push_back(head);
    tree.rules.push_back({head, choice.left, choice.right});
  }

  Symbol pick_root(const Cell& top, Stream* random) const {
    std::vector<Entry> entries;
    chart_.read(top.as_left, entries);
    std::vector<Wide> weights;
    weights.reserve(entries.size());
    for (const Entry& entry : entries) weights.push_back(model_.root_weight(entry.symbol) * entry.value);
    return entries[pick(weights, random)].symbol;
  }

  const Model& model_;
  Chart& chart_;
  std::vector<const Cell*> cells_;  // by slot
  std::vector<std::pair<const Cell*, Symbol>> open_;
};

Parses assemble(const Model& model, const Sentences& sentences, std::size_t each, std::vector<Tree> trees) {
  const RuleLanguage* const list = model.own_list();
  Parses parses{list ? list->blank(true) : Corpus(model.symbols, model.words, true), {}, {}};
  const auto append = [](auto& all, const auto& more) { all.insert(all.end(), more.begin(), more.end()); };
  std::vector<Symbol> words;
  for (std::size_t i = 0; i < trees.size(); ++i) {
    Tree tree = std::move(trees[i]);
    parses.log_prob.push_back(tree.log_weight);
    if (list) {
      parses.trees.add_derivation(tree.derivation);
      parses.derivations.push_back(std::move(tree.derivation));
      continue;
    }
    words.resize(tree.hidden.size());
    for (std::size_t j = 0; j < words.size(); ++j) words[j] = sentences.word(i / each, j, model.words);
    parses.trees.add_sentence(words);
    append(parses.trees.shapes, tree.shape);
    append(parses.trees.rules, tree.rules);
    append(parses.trees.hidden, tree.hidden);
  }
  return parses;
}

// `each` random trees for every sentence; without a seed, the best one.
Parses parse(Scorer::Engine& engine, Sentences sentences, std::size_t each, std::optional<std::uint64_t> seed,
             int threads) {
  const Model& model = engine.model;
  sentences.masks = false;
  require_memory(each * (250.0 * sentences.size() + 50.0 * sentences.offsets.back()), "the list of parses");
  std::vector<Tree> trees(sentences.size() * each);
  const auto draw = [&](std::size_t sentence, const auto& make) {
    for (std::size_t i = 0; i < each; ++i) {
      Stream random(derive(derive(seed_key(seed.value_or(0)), sentence), i));
      trees[sentence * each + i] = make(seed ? &random : nullptr);
    }
  };
  const Pass pass{.mode = {.semiring = seed ? Semiring::sum : Semiring::max}, .threads = threads};
  engine.run(sentences, pass, [&](const Batch& batch) {
    Tracer tracer(model, batch);
    batch.each_trusted([&](const Member& member, std::uint32_t owner) {
      if (!batch.totals[owner]) return;
      draw(member.sentence, [&](Stream* random) { return tracer.trace(*member.top, random); });
    });
  });
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    if (sentences.length(i) > 0 || !model.list || !model.empty) continue;
    draw(i, [&](Stream* random) {
      poll_interrupt();
      Tree tree;
      restore(*model.list, tree, random);
      return tree;
    });
  }
  Parses parses = assemble(model, sentences, each, std::move(trees));
  engine.normalise(sentences, parses.log_prob, each, threads);
  return parses;
}

}  // namespace

Parses Scorer::best_parses(const Sentences& sentences, int threads) const {
  return parse(*engine_, sentences, 1, std::nullopt, threads);
}

Parses Scorer::sample_parses(const Sentences& sentences, std::size_t samples, std::uint64_t seed,
                             int threads) const {
  return parse(*engine_, sentences, samples, seed, threads);
}

}  // namespace randlang::inference
