#include "language/rule_list_sampler.hpp"

#include <cmath>

#include "numeric/alias.hpp"
#include "randlang/language/trees.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

constexpr Symbol kUnary = ~Symbol{0}, kLexical = kUnary - 1;

}  // namespace

class RuleTables::RuleSampler : public Sampler {
 public:
  explicit RuleSampler(const RuleTables& tables) : tables_(tables) {}

  // The words take their random numbers first, so they are the same with and without derivations.
  void draw(std::uint64_t key, std::uint64_t first, std::size_t count, Corpus& out) override {
    std::visit(
        [&](auto& tokens) {
          for (std::size_t i = 0; i < count; ++i) {
            Stream random(derive(key, first + i));
            if (!out.list) {
              draw_sentence(random, [&](Symbol /*head*/, Body body, const std::uint32_t& /*number*/) {
                if (body.right == kLexical) tokens.push_back(body.left);
              });
              out.offsets.push_back(std::ssize(tokens));
            } else if (tables_.form_.plain_origins().empty()) {
              tree_.clear();
              draw_sentence(random, [&](Symbol /*head*/, Body /*body*/, std::uint32_t number) {
                tree_.push_back(number);
              });
              out.add_derivation(tables_.form_.draw_derivation(tree_, random));
            } else if (tables_.form_.has_cycles()) {
              draw_plain<true>(random, tokens, out);
            } else {
              draw_plain<false>(random, tokens, out);
            }
          }
        },
        out.tokens);
  }

 private:
  // What add_derivation would append, written as the rules are drawn, which is three times as fast.
  // The steps of a list with cycles follow the words.
  template <bool Cycles, class Tokens>
  void draw_plain(Stream& random, Tokens& tokens, Corpus& out) {
    const std::span origins = tables_.form_.plain_origins();
    const std::span rules = out.list->rules();
    const bool binary = out.binary();
    Symbol owner = 0;  // the head of the list's rule that is being spelled out
    tree_.clear();
    draw_sentence(random, [&](Symbol head, Body body, std::uint32_t number) {
      if constexpr (Cycles) {
        tree_.push_back(number);
        if (origins[number] < rules.size()) owner = rules[origins[number]].head;
      } else if (head < out.symbols) {
        owner = head;
        out.steps.push_back(origins[number]);
      }
      if (body.right == kUnary) return;
      if (binary) out.shapes.push_back(body.right != kLexical);
      if (body.right == kLexical) {
        tokens.push_back(body.left);
        out.hidden.push_back(owner);
        if (!waiting_.empty()) owner = owners_[waiting_.size() - 1];
      } else {
        if (binary) out.rules.push_back({head, body.left, body.right});
        if (owners_.size() == waiting_.size()) owners_.emplace_back();
        owners_[waiting_.size()] = owner;
      }
    });
    if constexpr (Cycles) tables_.form_.draw_plain_derivation(tree_, random, out.steps);
    out.offsets.push_back(std::ssize(tokens));
    out.step_offsets.push_back(std::ssize(out.steps));
  }

  // Calls visit(head, body, number) for each normal rule, in pre-order.
  template <class Visit>
  void draw_sentence(Stream& random, const Visit& visit) {
    if (tables_.empty_ > 0 && random.uniform() < tables_.empty_) return;
    std::int64_t length = 1;
    for (Symbol symbol = tables_.root_;;) {
      if (++draws_ % (1 << 20) == 0) poll_interrupt();
      // The high half of the product picks a slot, and the low half one of its two rules.
      const std::uint32_t first = tables_.firsts_[symbol], size = tables_.firsts_[symbol + 1] - first;
      const auto product = static_cast<__uint128_t>(random()) * size;
      const std::uint32_t slot = first + static_cast<std::uint32_t>(product >> 64);
      const bool second = static_cast<std::uint64_t>(product) >= tables_.slots_[slot].keep;
      const Body body = tables_.slots_[slot].bodies[second];
      visit(symbol, body, tables_.numbers_[slot][second]);
      symbol = body.left;
      if (body.right == kLexical) {
        if (waiting_.empty()) return;
        symbol = waiting_.back();
        waiting_.pop_back();
      } else if (body.right != kUnary) {
        require(++length <= kMaxLength, "a sentence has more than 2^28 words");
        waiting_.push_back(body.right);
      }
    }
  }

  const RuleTables& tables_;
  Buffer<Symbol> waiting_, owners_;  // the right children still to draw, and the owner of each
  Buffer<std::uint32_t> tree_;
  std::uint64_t draws_ = 0;
};

RuleTables::RuleTables(const NormalForm& form)
    : firsts_{0},
      form_(form),
      root_(form.root()),
      empty_(form.rules().empty()
                 ? 1
                 : std::exp(form.log_empty() - log_add(form.log_empty(), form.log_nonempty()))) {
  const std::span rules = form.rules();
  const std::size_t unary = form.binary().size(), lexical = unary + form.unary().size();
  const auto body = [&](std::uint32_t r) {
    return Body{rules[r].left, r < unary ? rules[r].right : r < lexical ? kUnary : kLexical};
  };
  std::vector<std::vector<std::uint32_t>> rows(form.symbols());
  for (std::uint32_t r = 0; r < rules.size(); ++r) rows[rules[r].head].push_back(r);
  std::vector<double> keep;
  Buffer<std::uint32_t> alias, work;
  for (const auto& row : rows) {
    keep.clear();
    for (const std::uint32_t r : row) keep.push_back(std::exp(rules[r].log_probability));
    alias.resize(row.size());
    if (!row.empty()) build_alias(keep, alias, work);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const bool whole = keep[i] >= 1;
      numbers_.push_back({row[i], row[whole ? i : alias[i]]});
      slots_.push_back({whole ? 0 : static_cast<std::uint64_t>(keep[i] * 0x1p64),
                        {body(row[i]), body(numbers_.back()[1])}});
    }
    firsts_.push_back(slots_.size());
  }
}

std::unique_ptr<Sampler> RuleTables::sampler() const { return std::make_unique<RuleSampler>(*this); }

}  // namespace randlang
