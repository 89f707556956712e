#include "text/treebank_categories.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "randlang/numeric/parallel.hpp"
#include "randlang/rules/for_parsing.hpp"

namespace randlang {
namespace {

// So many of the commonest words get tags of their own, if they have at least so many uses.
constexpr std::size_t kOwnTags = 40, kLeastUses = 20;

enum class Note : std::uint8_t { none, sister, word, first, shape };

struct LabelUses {
  std::size_t phrases = 0, led = 0;  // a phrase is led if it starts with a tag, and holds a phrase
};

bool is_tag(std::span<const TreeNode> nodes, std::size_t i) {
  return nodes[i].is_word() || (nodes[i].children == 1 && nodes[i + 1].is_word());
}

bool holds_only_tags(std::span<const TreeNode> nodes, std::size_t phrase) {
  for (std::size_t child = 0, at = phrase + 1; child < nodes[phrase].children; ++child) {
    if (!is_tag(nodes, at)) return false;
    at += nodes[at].is_word() ? 1 : 2;
  }
  return true;
}

}  // namespace

Categories::Categories(const Treebank& bank) {
  const std::span<const TreeNode> nodes = bank.nodes();
  std::vector<LabelUses> labels(bank.labels().size());
  std::vector<std::size_t> uses(bank.words().size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i].is_word()) ++uses[nodes[i].name];
    if (is_tag(nodes, i)) continue;
    ++labels[nodes[i].name].phrases;
    labels[nodes[i].name].led += is_tag(nodes, i + 1) && !holds_only_tags(nodes, i) ? 1 : 0;
  }
  std::vector<std::size_t> ranked = uses;
  std::ranges::sort(ranked, std::greater<>());
  const std::size_t common = std::max(kLeastUses, ranked.size() > kOwnTags ? ranked[kOwnTags] + 1 : 0);

  // Few nodes bring a new category, so a name is spelled only for the first node with its parts.
  boost::unordered_flat_map<std::tuple<Note, Symbol, Symbol>, Symbol> known;
  const auto once = [&](Note note, Symbol first, Symbol second, const auto& make) {
    const auto [place, is_new] = known.try_emplace({note, first, second});
    return is_new ? place->second = make() : place->second;
  };
  const auto plain = [&](std::size_t i) {
    if (nodes[i].is_word()) return once(Note::sister, 0, 0, [&] { return number("@word", true); });
    const bool tag = is_tag(nodes, i), is_both = tag && labels[nodes[i].name].phrases > 0;
    return once(Note::none, nodes[i].name, tag, [&] {
      return number(symbol_for_label(bank.labels()[nodes[i].name]) + (is_both ? "^@tag" : ""), tag);
    });
  };
  const auto of_tag = [&](std::size_t i) {
    const Symbol tag = plain(i), word = nodes[nodes[i].is_word() ? i : i + 1].name;
    if (uses[word] < common) return tag;
    return once(Note::word, tag, word,
                [&] { return noted(tag, "word:" + symbol_for_label(bank.words()[word]), true); });
  };
  const auto of_phrase = [&](std::size_t i) {
    const Symbol phrase = plain(i);
    if (const LabelUses& label = labels[nodes[i].name]; 2 * label.led > label.phrases) {
      const Symbol first = is_tag(nodes, i + 1) ? of_tag(i + 1) : phrase;
      return once(Note::first, phrase, first, [&] {
        return noted(phrase, "first:" + (first == phrase ? "@phrase" : all_[first].name), false);
      });
    }
    const bool is_base = holds_only_tags(nodes, i);
    if (!is_base && nodes[i].children > 1) return phrase;
    return once(Note::shape, phrase, is_base,
                [&] { return noted(phrase, is_base ? "base" : "unary", true); });
  };
  of_node.resize(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (i % 4096 == 0) poll_interrupt();
    of_node[i] = is_tag(nodes, i) ? of_tag(i) : of_phrase(i);
  }
}

Symbol Categories::number(const std::string& name, bool is_tag) {
  const auto [place, is_new] = numbers_.try_emplace(name, static_cast<Symbol>(all_.size()));
  if (is_new) all_.push_back({name, is_tag, place->second, place->second});
  return place->second;
}

Symbol Categories::noted(Symbol plain, const std::string& note, bool binds_rest) {
  const Symbol category = number(all_[plain].name + "^@" + note, all_[plain].is_tag);
  all_[category].plain = plain;
  all_[category].rest = binds_rest ? category : plain;
  return category;
}

}  // namespace randlang
