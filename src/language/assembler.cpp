#include "language/assembler.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <type_traits>

namespace randlang {
namespace {

// Threads that meet on a fresh huge page would each clear one. So the piece that enters a page asks for
// the next, before anyone needs it.
template <class T>
void map_ahead([[maybe_unused]] Buffer<T>& array, [[maybe_unused]] std::size_t from,
               [[maybe_unused]] std::size_t count) {
#ifdef MADV_POPULATE_WRITE
  constexpr std::size_t kPage = (std::size_t{1} << 21) / sizeof(T);
  const std::size_t page = (from + count) / kPage;
  if (page == from / kPage || (page + 2) * kPage > array.capacity()) return;
  madvise(array.data() + (page + 1) * kPage, kPage * sizeof(T), MADV_POPULATE_WRITE);
#endif
}

}  // namespace

std::unique_ptr<Corpus> Assembler::blank() {
  const std::lock_guard lock(order_);
  if (spare_.empty()) return std::make_unique<Corpus>(whole_->blank());
  auto piece = std::move(spare_.back());
  spare_.pop_back();
  piece->truncate(0);
  return piece;
}

void Assembler::add(std::size_t number, std::unique_ptr<Corpus> piece) {
  std::vector<Place> places;
  {
    const std::lock_guard lock(order_);
    parked_.emplace(number, std::move(piece));
    while (!full_ && parked_.contains(next_))
      places.push_back(claim(std::move(parked_.extract(next_++).mapped())));
  }
  for (const Place& place : places) copy(place);
  const std::lock_guard lock(order_);
  for (Place& place : places) spare_.push_back(std::move(place.piece));
}

Assembler::Place Assembler::claim(std::unique_ptr<Corpus> piece) {
  const std::size_t token = whole_->token_count();
  if (token + piece->token_count() >= token_limit_) {
    const auto last =
        std::ranges::lower_bound(piece->offsets, static_cast<std::int64_t>(token_limit_ - token));
    piece->truncate(last - piece->offsets.begin());
    full_ = true;
  }
  const auto grow = [&](auto& array, std::size_t more) {
    const std::size_t size = array.size();
    if (size + more > array.capacity()) {
      const std::lock_guard lock(moving_);
      array.reserve(size + more + size / 4);
    }
    array.resize(size + more);
    return size;
  };
  const std::size_t sentence = grow(whole_->offsets, piece->sentences());
  whole_->offsets.back() = static_cast<std::int64_t>(token + piece->token_count());
  std::visit([&](auto& tokens) { grow(tokens, piece->token_count()); }, whole_->tokens);
  grow(whole_->hidden, piece->hidden.size());
  const std::size_t node = grow(whole_->shapes, piece->shapes.size());
  const std::size_t rule = grow(whole_->rules, piece->rules.size());
  const std::size_t step = grow(whole_->steps, piece->steps.size());
  grow(whole_->step_offsets, piece->step_offsets.size() - 1);
  return {std::move(piece), sentence, token, node, rule, step};
}

void Assembler::copy(const Place& place) {
  const std::shared_lock lock(moving_);
  const Corpus& piece = *place.piece;
  const auto shift = static_cast<std::int64_t>(place.token);
  // The last offset was set by claim().
  std::transform(piece.offsets.begin() + 1, piece.offsets.end() - 1, whole_->offsets.data() + place.sentence,
                 [shift](std::int64_t offset) { return offset + shift; });
  map_ahead(whole_->offsets, place.sentence, piece.sentences());
  std::visit(
      [&](const auto& tokens) {
        auto& all = std::get<std::decay_t<decltype(tokens)>>(whole_->tokens);
        std::ranges::copy(tokens, all.data() + place.token);
        map_ahead(all, place.token, tokens.size());
      },
      piece.tokens);
  if (!piece.derivations) return;
  std::ranges::copy(piece.shapes, whole_->shapes.data() + place.node);
  std::ranges::copy(piece.rules, whole_->rules.data() + place.rule);
  std::ranges::copy(piece.hidden, whole_->hidden.data() + place.token);
  if (!piece.list) return;
  std::ranges::copy(piece.steps, whole_->steps.data() + place.step);
  std::transform(piece.step_offsets.begin() + 1, piece.step_offsets.end(),
                 whole_->step_offsets.data() + place.sentence,
                 [&](std::int64_t offset) { return offset + static_cast<std::int64_t>(place.step); });
}

}  // namespace randlang
