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

  void draw(std::uint64_t key, std::uint64_t first, std::size_t count, Corpus& out) override {
    std::visit(
        [&](auto& tokens) {
          for (std::size_t i = 0; i < count; ++i) {
            Stream random(derive(key, first + i));
            if (tables_.empty_ == 0 || random.uniform() >= tables_.empty_) draw_sentence(random, tokens, out);
            out.offsets.push_back(std::ssize(tokens));
          }
        },
        out.tokens);
  }

 private:
  // The high half of the product picks a slot, and the low half one of its two rules.
  Body draw_rule(Symbol head, Stream& random) {
    if (++draws_ % (1 << 20) == 0) poll_interrupt();
    const std::uint32_t first = tables_.firsts_[head], size = tables_.firsts_[head + 1] - first;
    const auto product = static_cast<__uint128_t>(random()) * size;
    const Slot& slot = tables_.slots_[first + static_cast<std::uint32_t>(product >> 64)];
    return slot.bodies[static_cast<std::uint64_t>(product) >= slot.keep];
  }

  template <class Tokens>
  void draw_sentence(Stream& random, Tokens& tokens, Corpus& out) {
    std::int64_t length = 1;
    for (Symbol symbol = tables_.root_;;) {
      Body body = draw_rule(symbol, random);
      while (body.right == kUnary) body = draw_rule(body.left, random);
      if (out.derivations) record(symbol, body, out);
      if (body.right != kLexical) {
        require(++length <= kMaxLength, "a sentence has more than 2^28 words");
        waiting_.push_back(body.right);
        symbol = body.left;
        continue;
      }
      tokens.push_back(body.left);
      if (waiting_.empty()) return;
      symbol = waiting_.back();
      waiting_.pop_back();
    }
  }

  static void record(Symbol symbol, Body body, Corpus& out) {
    out.shapes.push_back(body.right != kLexical);
    if (body.right == kLexical) {
      out.hidden.push_back(symbol);
    } else {
      out.rules.push_back({symbol, body.left, body.right});
    }
  }

  const RuleTables& tables_;
  Buffer<Symbol> waiting_;
  std::uint64_t draws_ = 0;
};

RuleTables::RuleTables(const NormalForm& form)
    : firsts_{0},
      root_(form.root()),
      empty_(form.rules().empty()
                 ? 1
                 : std::exp(form.log_empty() - log_add(form.log_empty(), form.log_nonempty()))) {
  std::vector<std::vector<std::pair<Body, double>>> rows(form.symbols());
  for (const NormalRule& rule : form.binary())
    rows[rule.head].push_back({{rule.left, rule.right}, rule.log_probability});
  for (const NormalRule& rule : form.unary())
    rows[rule.head].push_back({{rule.left, kUnary}, rule.log_probability});
  for (const NormalRule& rule : form.lexical())
    rows[rule.head].push_back({{rule.left, kLexical}, rule.log_probability});
  std::vector<double> keep;
  Buffer<std::uint32_t> alias, work;
  for (const auto& row : rows) {
    keep.clear();
    for (const auto& [body, log_probability] : row) keep.push_back(std::exp(log_probability));
    alias.resize(row.size());
    if (!row.empty()) build_alias(keep, alias, work);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const bool whole = keep[i] >= 1;
      slots_.push_back({whole ? 0 : static_cast<std::uint64_t>(keep[i] * 0x1p64),
                        {row[i].first, row[whole ? i : alias[i]].first}});
    }
    firsts_.push_back(slots_.size());
  }
}

std::unique_ptr<Sampler> RuleTables::sampler() const { return std::make_unique<RuleSampler>(*this); }

}  // namespace randlang
