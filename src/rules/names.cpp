#include "randlang/rules/names.hpp"

#include "randlang/numeric/error.hpp"
#include "randlang/weights/grammar.hpp"

namespace randlang {

std::vector<std::string> NameTable::all() const {
  std::vector<std::string> names;
  names.reserve(size());
  for (Symbol i = 0; i < size(); ++i) names.emplace_back((*this)[i]);
  return names;
}

Symbol NameTable::add(std::string_view name, Key key) {
  const Symbol number = size();
  require(number < kMaxSymbols, "there are more than ", kMaxSymbols, " distinct words");
  if (3 * std::size_t{number} >= 2 * slots_.size()) {
    if (number >> 20 != 0) require_memory(3.0 * bytes(), "the vocabulary");
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    --shift_;
    for (const Slot& slot : old) {
      if (slot.high != 0) place(slot);
    }
  }
  text_ += name;
  ends_.push_back(text_.size());
  place({key.low, key.high, number});
  return number;
}

void NameTable::place(Slot slot) {
  std::size_t at = Key{slot.low, slot.high}.hash() >> shift_;
  while (slots_[at].high != 0) at = (at + 1) & (slots_.size() - 1);
  slots_[at] = slot;
}

}  // namespace randlang
