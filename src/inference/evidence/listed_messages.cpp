#include "inference/evidence/listed_messages.hpp"

#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {

ListedMessages::ListedMessages(const FixedTree& tree)
    : tree_(tree), firsts_(tree.bottom() + 1), counts_(tree.bottom() + 1) {
  for (const Tier& tier : tree.tiers) {
    places_.resize(std::max(places_.size(), tier.arity * tier.child_symbols));
    heads_.reset(tier.layer.heads());
  }
}

// Calls visit(rule, body, term) for each rule that fits a node's first few children, with the product of its
// weight and theirs. Meanwhile `places_` finds their entries.
template <class Visit>
void ListedMessages::each_rule(std::size_t level, std::size_t node, std::size_t children,
                               const Visit& visit) {
  if (node % 256 == 255) poll_interrupt();
  const Tier& tier = tree_.tiers[level];
  const std::size_t arity = tier.arity, row = tier.child_symbols;
  const auto place = [&](bool set) {
    for (std::size_t k = 0; k < children; ++k) {
      for (const Entry& entry : inside(level + 1, node * arity + k))
        places_[k * row + entry.symbol] = set ? &entry : nullptr;
    }
  };
  place(true);
  for (const Entry& first : inside(level + 1, node * arity)) {
    for (const Headed& rule : tier.by_first[first.symbol]) {
      const Symbol* const body = &tier.layer.children[rule.number * arity];
      std::size_t k = 1;
      while (k < children && places_[k * row + body[k]]) ++k;
      if (k < children) continue;
      Wide term = rule.weight * first.value;
      for (k = 1; k < children; ++k) term = term * places_[k * row + body[k]]->value;
      visit(rule, body, term);
    }
  }
  place(false);
}

void ListedMessages::rise(std::size_t length,
                          const std::function<void(std::size_t, std::vector<Entry>&)>& leaf,
                          Semiring semiring) {
  entries_.clear();
  starts_.assign(1, 0);
  counts_.back() = std::min(length, tree_.length());
  for (std::size_t position = 0; position < counts_.back(); ++position) {
    leaf(position, leaf_);
    for (const Entry& entry : leaf_) entries_.push_back(entry);
    starts_.push_back(entries_.size());
  }
  for (std::size_t level = tree_.bottom(); level-- > 0;) {
    const std::size_t arity = tree_.tiers[level].arity;
    firsts_[level] = starts_.size() - 1;
    counts_[level] = counts_[level + 1] / arity;
    for (std::size_t node = 0; node < counts_[level]; ++node) {
      heads_.clear();
      each_rule(level, node, arity,
                [&](const Headed& rule, const Symbol*, Wide term) { heads_.add(rule.head, term, semiring); });
      for (const Symbol head : heads_.keys()) entries_.push_back({head, heads_[head]});
      if (heads_.keys().size() > 1)
        std::ranges::sort(std::span(entries_).subspan(starts_.back()), {}, &Entry::symbol);
      starts_.push_back(entries_.size());
    }
  }
}

void ListedMessages::rise(std::span<const Symbol> words, Semiring semiring) {
  const auto leaf = [&](std::size_t position, std::vector<Entry>& out) {
    word_likelihoods(words[position], tree_.words(), out);
  };
  rise(words.size(), leaf, semiring);
}

Wide ListedMessages::operator()(std::size_t level, std::size_t node, Symbol symbol) const {
  const auto all = inside(level, node);
  const auto entry = std::ranges::lower_bound(all, symbol, {}, &Entry::symbol);
  return entry != all.end() && entry->symbol == symbol ? entry->value : Wide();
}

// Whatever the later children derive has probability 1 in all.
void ListedMessages::advance(std::size_t level, std::size_t node, std::size_t k, Sums& due, Sums& child) {
  const Tier& tier = tree_.tiers[level];
  child.reset(tier.child_symbols);
  if (k > 0) {
    return each_rule(level, node, k, [&](const Headed& rule, const Symbol* body, Wide term) {
      if (due[rule.head]) child.add(body[k], due[rule.head] * term, Semiring::sum);
    });
  }
  for (const Symbol head : due.keys()) {
    const Wide above = due[head];
    for (std::uint32_t rule = tier.layer.firsts[head]; rule < tier.layer.firsts[head + 1]; ++rule) {
      if (!tier.weights[rule]) continue;
      child.add(tier.layer.children[rule * tier.arity], above * tier.weights[rule], Semiring::sum);
    }
  }
}

void ListedMessages::fall(Sums* uses) {
  posteriors_.assign(entries_.size(), {});
  const auto share = [&](const Entry& entry) -> Wide& { return posteriors_[&entry - entries_.data()]; };
  for (const Entry& start : inside(0, 0)) share(start) = Wide(1);
  for (std::size_t level = 0; level < tree_.bottom(); ++level) {
    const Tier& tier = tree_.tiers[level];
    for (std::size_t node = 0; node < nodes(level); ++node) {
      heads_.clear();
      for (const Entry& entry : inside(level, node)) {
        if (share(entry)) heads_.add(entry.symbol, share(entry) / entry.value, Semiring::sum);
      }
      each_rule(level, node, tier.arity, [&](const Headed& rule, const Symbol* body, Wide term) {
        if (!heads_[rule.head]) return;
        term = term * heads_[rule.head];
        if (uses) uses->add(tier.first_rule + rule.number, term, Semiring::sum);
        for (std::size_t k = 0; k < tier.arity; ++k)
          share(*places_[k * tier.child_symbols + body[k]]) += term;
      });
    }
  }
}

}  // namespace randlang::inference
