#include "randlang/text/scanner.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "randlang/numeric/error.hpp"
#include "text/bytes.hpp"

namespace randlang {
namespace {

/// Whether the UTF-8 sequence that starts with `lead` lies in U+4000 to U+9FFF: an ideograph, or a hexagram.
bool is_han(char lead) { return static_cast<std::uint8_t>(lead) - 0xE4U < 6; }

/// Whether no rule of Unicode word or character segmentation looks across a cut before text[at].
bool can_cut(TextUnit unit, std::string_view text, std::size_t at) {
  if (unit == TextUnit::tokens) return false;
  const std::string_view rest = text.substr(at);
  if (std::string_view("!?()/").find(rest[0]) != std::string_view::npos) return true;
  for (const std::string_view mark : {"。", "、", "！", "？", "\u3000"}) {
    if (rest.starts_with(mark)) return true;
  }
  // The wide comma and stop join digits or letters, but not ideographs.
  if (at >= 3 && is_han(text[at - 3]) && (rest.starts_with("，") || rest.starts_with("．"))) return true;
  const bool ascii_letter = static_cast<unsigned>((rest[0] | 0x20) - 'a') < 26;
  return unit == TextUnit::characters && (ascii_letter || is_han(rest[0]));
}

/// Calls visit(run) for each stretch of bytes between white space.
template <class Visit>
void for_each_run(std::string_view text, const Visit& visit) {
  std::size_t start = 0;
  bool inside = false;
  for (std::size_t base = 0; base <= text.size(); base += 64) {
    const std::uint64_t filled = ~space_bits(text.substr(base));
    for (std::uint64_t edges = filled ^ (filled << 1 | (inside ? 1 : 0)); edges != 0; edges &= edges - 1) {
      const std::size_t at = base + std::countr_zero(edges);
      if (inside) visit(std::string_view(text.data() + start, at - start));
      start = at;
      inside = !inside;
    }
  }
}

}  // namespace

Scanner::Scanner(std::string name, TextUnit unit, Segmenter segmenter, std::size_t cache_bytes)
    : name_(std::move(name)), unit_(unit), segmenter_(std::move(segmenter)), cache_bytes_(cache_bytes) {}

std::span<const Symbol> Scanner::feed(std::string_view text) {
  if (runs_.bytes() + sizeof(Symbol) * spellings_.size() > cache_bytes_ + 3 * words_.bytes()) {
    runs_ = {};
    ends_ = {0};
    spellings_.clear();
  }
  held_ += text;
  const std::size_t cut = last_cut(held_);
  require(held_.size() - cut <= kLongestRun, name_,
          ": more than 16 MB follow each other with no space or stop");
  find_runs(std::string_view(held_).substr(0, cut));
  held_.erase(0, cut);
  segment_new_runs();
  spell_out();
  return tokens_;
}

std::size_t Scanner::last_cut(std::string_view text) const {
  std::size_t at = text.size();
  while (at > 0 && !is_space(text[at - 1]) && !can_cut(unit_, text, at - 1)) --at;
  return at == 0 || is_space(text[at - 1]) ? at : at - 1;
}

void Scanner::find_runs(std::string_view text) {
  // Look-ups wait in a short queue, so that their cache misses overlap.
  constexpr std::size_t kQueue = 16;
  std::array<std::pair<std::string_view, NameTable::Key>, kQueue> queue{};
  found_.resize(text.size() / 2 + 1);
  std::size_t count = 0;
  const auto look_up = [&](std::size_t i) {
    found_[i] = runs_.number(queue[i % kQueue].first, queue[i % kQueue].second);
  };
  for_each_run(text, [&](std::string_view run) {
    if (count >= kQueue) look_up(count - kQueue);
    const NameTable::Key key = NameTable::key(run);
    runs_.prefetch(key);
    queue[count++ % kQueue] = {run, key};
  });
  for (std::size_t i = count - std::min(count, kQueue); i < count; ++i) look_up(i);
  found_.resize(count);
}

void Scanner::segment_new_runs() {
  std::string runs;
  for (auto r = static_cast<Symbol>(ends_.size() - 1); r < runs_.size(); ++r) (runs += runs_[r]) += '\n';
  if (runs.empty()) return;
  const std::string lines = segmenter_(runs);
  require(std::ranges::count(lines, '\n') == std::ranges::count(runs, '\n') && lines.ends_with('\n'),
          "the segmenter must give one line for each run");
  for (std::size_t start = 0, at = 0; at < lines.size(); ++at) {
    if (lines[at] != ' ' && lines[at] != '\n') continue;
    if (at > start) spellings_.push_back(words_.number({lines.data() + start, at - start}));
    if (lines[at] == '\n') ends_.push_back(spellings_.size());
    start = at + 1;
  }
}

void Scanner::spell_out() {
  std::size_t count = 0;
  for (const Symbol run : found_) count += ends_[run + 1] - ends_[run];
  tokens_.resize(count);
  Symbol* out = tokens_.data();
  for (const Symbol run : found_) {
    std::size_t i = ends_[run];
    const std::size_t end = ends_[run + 1];
    if (i == end) continue;
    *out++ = spellings_[i];
    while (++i < end) *out++ = spellings_[i];
  }
}

}  // namespace randlang
