#include "inference/tables.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

struct PairRule {
  Symbol second, result;
  std::uint32_t number;
};

// Calls visit(head, left, right, number) for each branching rule of a layer.
template <class Visit>
void each_branching(const Model& model, std::size_t layer, const Visit& visit) {
  auto number = static_cast<std::uint32_t>(layer * model.symbols * model.symbols * model.symbols);
  if (model.list) {
    for (const NormalRule& rule : model.list->normal_form().binary()) {
      visit(rule.head, rule.left, rule.right, number++);
    }
    return;
  }
  for (Symbol a = 0; a < model.symbols; ++a) {
    poll_interrupt();
    for (Symbol b = 0; b < model.symbols; ++b) {
      for (Symbol c = 0; c < model.symbols; ++c, ++number) {
        if (model.log_weights[number] > -kInfinity) visit(a, b, c, number);
      }
    }
  }
}

PairIndex index_pairs(const Model& model, std::size_t layer, Semiring semiring, bool turned) {
  Groups<PairRule> by_left(model.symbols, [&](const auto& add) {
    each_branching(model, layer, [&](Symbol a, Symbol b, Symbol c, std::uint32_t number) {
      add(b, turned ? PairRule{a, c, number} : PairRule{c, a, number});
    });
  });
  for (std::size_t b = 0, first = 0; b < model.symbols; first += by_left[b++].size()) {
    std::ranges::stable_sort(by_left.items().subspan(first, by_left[b].size()), {}, &PairRule::second);
  }
  // Calls visit(left, rule, whether the rule opens a new pair).
  const auto each = [&](const auto& visit) {
    for (Symbol b = 0; b < model.symbols; ++b) {
      const auto rules = by_left[b];
      for (std::size_t i = 0; i < rules.size(); ++i) {
        visit(b, rules[i], i == 0 || rules[i].second != rules[i - 1].second);
      }
    }
  };
  PairIndex index;
  index.partners = Groups<Symbol>(model.symbols, [&](const auto& add) {
    each([&](Symbol b, const PairRule& rule, bool opens) {
      if (opens) add(b, rule.second);
    });
  });
  index.rules = Groups<Headed>(index.partners.items().size(), [&](const auto& add) {
    std::size_t pairs = 0;
    each([&](Symbol /*b*/, const PairRule& rule, bool opens) {
      pairs += opens;
      add(pairs - 1,
          Headed{rule.result, rule.number, Wide::from_log(model.log_weight(rule.number, semiring))});
    });
  });
  return index;
}

}  // namespace

SparseTables::SparseTables(const Model& model, Semiring semiring)
    : unary(model.symbols, [&](const auto& add) {
        if (!model.list) return;
        const NormalForm& form = model.list->normal_form();
        auto number = static_cast<std::uint32_t>(form.binary().size());
        for (const NormalRule& rule : form.unary()) {
          add(rule.left, Headed{rule.head, number, Wide::from_log(model.log_weight(number, semiring))});
          ++number;
        }
      }) {
  for (std::size_t layer = 0; layer < model.layers; ++layer) {
    pairs.push_back(index_pairs(model, layer, semiring, false));
  }
  if (model.list) heights = model.list->normal_form().heights();
}

const SparseTables& Tables::sparse(Semiring semiring) const {
  if (!model.list) semiring = Semiring::sum;  // The weights are the same in both.
  return sparse_[semiring == Semiring::max].get([&] { return SparseTables(model, semiring); });
}

const PairIndex& Tables::turned_pairs(std::size_t layer) const {
  return turned_pairs_[layer].get([&] { return index_pairs(model, layer, Semiring::sum, true); });
}

}  // namespace randlang::inference
