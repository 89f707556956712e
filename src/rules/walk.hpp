#pragma once

#include "randlang/numeric/error.hpp"
#include "randlang/rules/rule_list.hpp"

namespace randlang {

/// Goes through a derivation's tree from left to right: open(rule) at each node, word(head, id) for each of
/// its own words, and close() after its last item. Refuses rules that are no tree under the start symbol.
template <class Open, class Word, class Close>
void walk(const RuleList& list, std::span<const std::uint32_t> derivation, const Open& open, const Word& word,
          const Close& close) {
  struct Node {
    const Production* rule;
    const Item* next;
  };
  thread_local std::vector<Node> scratch;
  std::vector<Node>& above = scratch;
  above.clear();
  auto step = derivation.begin();
  const auto enter = [&](Symbol head) -> Node {
    require(step != derivation.end() && *step < list.rules().size() && list.rules()[*step].head == head,
            "the rules do not form a tree");
    const Production& rule = list.rules()[*step++];
    open(rule);
    return {&rule, rule.body.data()};
  };
  for (Node node = enter(list.start());;) {
    if (node.next == node.rule->body.data() + node.rule->body.size()) {
      close();
      if (above.empty()) break;
      node = above.back();
      above.pop_back();
    } else if (const Item item = *node.next++; item.is_word) {
      word(node.rule->head, item.id);
    } else {
      above.push_back(node);
      node = enter(item.id);
    }
  }
  require(step == derivation.end(), "the rules do not form a tree");
}

}  // namespace randlang
