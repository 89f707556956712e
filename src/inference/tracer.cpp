#include "inference/tracer.hpp"

#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {

void Traced::start(const Model& model, Symbol root) {
  log_weight = model.root_weight(root).log();
  const auto& dense = model.dense_list;
  if (dense && !dense->root_rules.empty()) derivation.push_back(dense->root_rules[root]);
}

void Traced::add(const Model& model, Symbol head, const Choice& choice) {
  log_weight += model.log_weights[choice.rule];
  if (model.own_list()) {
    return derivation.push_back(model.dense_list ? model.dense_list->own_rules[choice.rule] : choice.rule);
  }
  shape.push_back(choice.kind == Choice::binary);
  if (choice.kind == Choice::binary) return rules.push_back({head, choice.left, choice.right});
  hidden.push_back(head);
  words.push_back((choice.rule - model.first_word_rule()) % model.words);
}

void Traced::finish(const Model& model, Stream* random) {
  const RuleLanguage* const language = model.own_list();
  if (!language) return;
  const NormalForm& form = language->normal_form();
  derivation = random ? form.draw_derivation(derivation, *random) : form.best_derivation(derivation);
  log_weight = language->list().log_probability(derivation);
}

Tracer::Tracer(const Model& model, const Batch& batch)
    : model_(model), chart_(batch.chart), cells_(batch.plan.slots()) {
  for (const Cell& cell : batch.plan.levels().items()) cells_[cell.as_left] = cells_[cell.as_right] = &cell;
}

Traced Tracer::trace(const Cell& top, Stream* random) {
  const Symbol root = pick_root(top, random);
  Traced tree;
  tree.start(model_, root);
  grow(top, root, tree, random);
  tree.finish(model_, random);
  return tree;
}

void Tracer::grow(const Cell& top, Symbol head, Traced& tree, Stream* random) {
  for (open_ = {{&top, head}}; !open_.empty();) {
    poll_interrupt();
    const Cell& cell = *open_.back().first;
    Choice choice{Choice::unary, 0, open_.back().second};
    open_.pop_back();
    while (choice.kind == Choice::unary) {
      head = choice.left;
      choice = chart_.choose(cell, head, random);
      if (choice.kind == Choice::word && cell.left == model_.words) choice.rule = unmask(cell, head, *random);
      tree.add(model_, head, choice);
    }
    if (choice.kind == Choice::word) continue;
    open_.emplace_back(cells_[cell.right + choice.split], choice.right);
    open_.emplace_back(cells_[cell.left + choice.split], choice.left);
  }
}

Symbol Tracer::pick_root(const Cell& top, Stream* random) const {
  std::vector<Entry> entries;
  chart_.read(top.as_left, entries);
  std::vector<Wide> weights;
  weights.reserve(entries.size());
  for (const Entry& entry : entries) weights.push_back(model_.root_weight(entry.symbol) * entry.value);
  return entries[pick(weights, random)].symbol;
}

Parses assemble(const Model& model, std::vector<Traced> trees) {
  const RuleLanguage* const list = model.own_list();
  Parses parses{list ? list->blank(true) : Corpus(model.symbols, model.words, true), {}, {}};
  const auto append = [](auto& all, const auto& more) { all.insert(all.end(), more.begin(), more.end()); };
  for (Traced& slot : trees) {
    Traced tree = std::move(slot);
    parses.log_prob.push_back(tree.log_weight);
    if (list) {
      parses.trees.add_derivation(tree.derivation);
      parses.derivations.push_back(std::move(tree.derivation));
      continue;
    }
    parses.trees.add_sentence(tree.words);
    append(parses.trees.shapes, tree.shape);
    append(parses.trees.rules, tree.rules);
    append(parses.trees.hidden, tree.hidden);
  }
  return parses;
}

}  // namespace randlang::inference
