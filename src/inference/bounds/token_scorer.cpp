// Tokens given those before them, in sentences and in windows.

#include "inference/backend.hpp"
#include "inference/bounds/ways.hpp"
#include "randlang/numeric/error.hpp"

namespace randlang::inference {
namespace {

using bounds::Goal;
using bounds::Interval;
using bounds::Passage;
using bounds::PrefixSearch;
using bounds::Steps;

// The best precisions without a chart: where symbols have words of their own, where they share them, and
// where the closure is made in floats.
constexpr double kFinePrecision = 1e-3, kLargePrecision = 0.01, kVastPrecision = 0.1, kWorstPrecision = 0.5;
constexpr double kOwnWords = 10;  // for each symbol
constexpr double kWindowPrecision = 10 * kPrecision, kLeastMeanWidth = 0.03, kMeanWidthInPrecisions = 5;
// A passage may take the steps of so many sentences, within these multiples of its usual ones.
constexpr double kSentenceLimits = 3, kLeastUsualLimit = 4, kMostUsualLimit = 60;
// Whole rows are made for about this many entries at a time, where only the top ones are kept.
constexpr std::size_t kEntriesAtOnce = std::size_t{1} << 24;

// A passage with its own words, and where its first token's result goes.
struct Piece {
  std::vector<Symbol> words;
  bool ends, opens_window;
  std::size_t place;
};

std::vector<Piece> pieces_of(const Sentences& sentences, Symbol vocabulary, bool with_ends) {
  require(!sentences.masks && sentences.shapes.empty(), "bounds take neither masks nor given trees");
  std::vector<Piece> pieces;
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    const bool whole = std::cmp_equal(sentences.length(i), sentences.offsets[i + 1] - sentences.offsets[i]);
    pieces.push_back(
        {words_of(sentences, i, vocabulary), with_ends && whole, false, first_row(sentences, i)});
  }
  return pieces;
}

std::vector<Piece> pieces_of(std::span<const std::int32_t> rows, std::size_t width, Symbol end) {
  require(width > 0 && rows.size() % width == 0, "windows must be rows of at least one token");
  require_memory(80.0 * rows.size(), "the array of windows");
  std::vector<Piece> pieces;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    require(rows[i] >= 0 && std::cmp_less_equal(rows[i], end), "window ", i / width, " holds ", rows[i],
            ", but tokens go from 0 to ", end);
    if (i % width == 0 || pieces.back().ends) pieces.push_back({{}, false, i % width == 0, i});
    if (std::cmp_equal(rows[i], end)) {
      pieces.back().ends = true;
    } else {
      pieces.back().words.push_back(rows[i]);
    }
  }
  return pieces;
}

// Calls visit(i, search, passage, steps, limit) for each piece, longest first.
template <class Visit>
void walk_each(const SentenceScorer::Ways& ways, std::span<const Piece> pieces, int threads,
               const Visit& visit) {
  const Language& language = ways.language();
  std::vector<std::size_t> order(pieces.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return pieces[i].words.size(); });
  const bool windows = !pieces.empty() && pieces[0].opens_window;
  if (!pieces.empty()) {
    const std::size_t longest = pieces[order[0]].words.size();
    require_memory(bounds::Walk::bytes(language, longest, windows),
                   message("a sentence of ", longest, " words"));
  }
  const bounds::Outlook& outlook = ways.outlook(threads);
  const bounds::Background* const background = windows ? &ways.background(threads) : nullptr;
  Meter* const meter = Meter::current();
  double planned = 0;
  for (const Piece& piece : pieces) planned += PrefixSearch::usual_steps(language, piece.words.size());
  Steps::plan(meter, language.symbols(), planned);
  std::vector<std::unique_ptr<PrefixSearch>> searches(thread_count(threads));
  parallel_for(order.size(), threads, [&](std::size_t task, int worker) {
    if (!searches[worker]) searches[worker] = std::make_unique<PrefixSearch>(outlook, language);
    const Piece& piece = pieces[order[task]];
    const double usual = PrefixSearch::usual_steps(language, piece.words.size());
    Steps steps(meter, language.symbols(), usual);
    visit(order[task], *searches[worker],
          Passage{piece.words, piece.ends, piece.opens_window ? background : nullptr}, steps,
          std::clamp(kSentenceLimits * ways.step_limit(piece.words.size()), kLeastUsualLimit * usual,
                     kMostUsualLimit * usual));
  });
}

Scores from_chart(const Buffer<double>& logs) { return {logs, logs, logs}; }

void set_exact(Scores& scores, std::size_t place, double log) {
  scores.value[place] = scores.lower[place] = scores.upper[place] = log;
}

// A value is the ratio of two lower bounds, which are by far the nearer ones. So the values of a sentence add
// up to a lower bound, and each is off by at most the larger of the two widths.
Scores score_tokens(const SentenceScorer::Ways& ways, std::span<const Piece> pieces, std::size_t size,
                    Goal goal, int threads) {
  Scores scores = from_chart(Buffer<double>(size, -kInfinity));
  walk_each(ways, pieces, threads,
            [&](std::size_t i, PrefixSearch& search, Passage passage, Steps& steps, double limit) {
              const std::vector<Interval> prefixes = search.tighten(passage, goal, steps, limit);
              for (std::size_t k = 1, place = pieces[i].place;
                   k < prefixes.size() && prefixes[k].high > -kInfinity; ++k, ++place) {
                const Interval before = prefixes[k - 1], after = prefixes[k];
                const bool proven = std::max(before.width(), after.width()) <= goal.at(k);
                scores.value[place] = proven ? after.low - before.low : kUnproven;
                scores.lower[place] = after.low - before.high;
                scores.upper[place] = std::min(after.high - before.low, 0.0);
              }
            });
  return scores;
}

// The groups that hold a NaN, where group i has the values from start(i) on.
template <class Start>
std::vector<std::size_t> unproven(std::span<const double> values, std::size_t groups, const Start& start) {
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < groups; ++i) {
    const auto group = values.subspan(start(i), start(i + 1) - start(i));
    if (std::ranges::any_of(group, [](double value) { return std::isnan(value); })) open.push_back(i);
  }
  return open;
}

void keep_top(std::span<const double> row, std::span<double> values, std::span<std::int64_t> tokens) {
  const auto before = [&](std::int64_t a, std::int64_t b) {
    return row[a] > row[b] || (row[a] == row[b] && a < b);
  };
  std::iota(tokens.begin(), tokens.end(), 0);
  if (!std::isnan(row[0])) {
    std::ranges::make_heap(tokens, before);
    for (auto token = std::ssize(tokens); token < std::ssize(row); ++token) {
      if (!(row[token] > row[tokens[0]])) continue;
      std::ranges::pop_heap(tokens, before);
      tokens.back() = token;
      std::ranges::push_heap(tokens, before);
    }
    std::ranges::sort_heap(tokens, before);
  }
  std::ranges::transform(tokens, values.begin(), [&](std::int64_t token) { return row[token]; });
}

// Rows that are not set are `rest`.
Laws blank_laws(std::size_t rows, std::size_t columns, std::size_t top, double rest) {
  Laws laws{top > 0 ? std::min(top, columns) : columns, {}, {}};
  require_memory((top > 0 ? 16.0 : 8.0) * rows * laws.columns, "the table of next-token probabilities");
  laws.values.resize(rows * laws.columns, rest);
  laws.tokens.resize(top > 0 ? laws.values.size() : 0);
  for (std::size_t i = 0; i < laws.tokens.size(); ++i)
    laws.tokens[i] = static_cast<std::int64_t>(i % laws.columns);
  return laws;
}

std::span<double> set_law(Laws& laws, std::size_t row, std::span<const double> law) {
  const auto values = std::span(laws.values).subspan(row * laws.columns, laws.columns);
  if (laws.tokens.empty()) {
    std::ranges::copy(law, values.begin());
  } else {
    keep_top(law, values, std::span(laws.tokens).subspan(row * laws.columns, laws.columns));
  }
  return values;
}

void set_from_chart(Laws& laws, const Scorer& chart, const Sentences& sentences,
                    std::span<const std::size_t> chosen, bool logs, int threads) {
  const std::size_t columns = std::size_t{chart.words()} + 1;
  if (Meter* meter = Meter::current())
    meter->plan(chart.work(Selection(sentences, chosen).view().offsets, threads));
  while (!chosen.empty()) {
    std::vector<std::size_t> places;
    std::size_t count = 0;
    for (; count < chosen.size() && places.size() * columns < kEntriesAtOnce; ++count) {
      const std::size_t i = chosen[count];
      for (std::size_t row = first_row(sentences, i); row < first_row(sentences, i + 1); ++row)
        places.push_back(row);
    }
    const Buffer<double> rows =
        chart.next_token(Selection(sentences, chosen.first(count)).view(), logs, threads);
    parallel_for(places.size(), threads, [&](std::size_t i, int /*worker*/) {
      set_law(laws, places[i], std::span(rows).subspan(i * columns, columns));
    });
    chosen = chosen.subspan(count);
  }
}

}  // namespace

double Scores::guess(std::size_t i) const {
  if (!std::isnan(value[i])) return value[i];
  return lower[i] > -kInfinity ? (lower[i] + upper[i]) / 2 : upper[i];
}

Laws top_tokens(std::span<const double> rows, std::size_t columns, std::size_t top, int threads) {
  require(columns > 0 && top > 0 && rows.size() % columns == 0, "the rows need at least one column to keep");
  Laws laws = blank_laws(rows.size() / columns, columns, top, 0);
  parallel_for(rows.size() / columns, threads,
               [&](std::size_t i, int /*worker*/) { set_law(laws, i, rows.subspan(i * columns, columns)); });
  return laws;
}

double SentenceScorer::token_precision() const {
  if (!ways_->walks_alone()) return kPrecision;
  const double N = ways_->language().symbols();
  const double best = N > bounds::Closure::kMostInDoubles ? kVastPrecision
                      : ways_->words() >= kOwnWords * N   ? kFinePrecision
                                                          : kLargePrecision;
  // Two rare tokens in a row have a probability of about 1 / N², and an unlisted rule might give them too.
  const double doubt = ways_->survey().rules.cut() * N * N;
  for (const double precision : {kFinePrecision, kLargePrecision, kVastPrecision}) {
    if (precision >= std::max(best, doubt)) return precision;
  }
  return kWorstPrecision;
}

Scores SentenceScorer::token_log_probs(const Sentences& sentences, int threads, Route route) const {
  if (!ways_->walks(route, threads)) return from_chart(ways_->chart().token_log_probs(sentences, threads));
  const auto start = [&](std::size_t i) { return first_row(sentences, i); };
  Scores scores = score_tokens(*ways_, pieces_of(sentences, ways_->words(), true), start(sentences.size()),
                               {kPrecision, token_precision()}, threads);
  const std::vector<std::size_t> open = unproven(scores.value, sentences.size(), start);
  if (open.empty() || route == Route::bounds) return scores;
  ways_->fall_back([&] {
    const Buffer<double> redone = ways_->chart().token_log_probs(Selection(sentences, open).view(), threads);
    auto log = redone.begin();
    for (const std::size_t i : open) {
      for (std::size_t place = start(i); place < start(i + 1); ++place) set_exact(scores, place, *log++);
    }
  });
  return scores;
}

Laws SentenceScorer::next_token(const Sentences& sentences, bool logs, std::size_t top, int threads,
                                Route route) const {
  const std::size_t columns = std::size_t{ways_->words()} + 1;
  // Only the chart gives the light entries of a row to a relative precision.
  const bool wants_chart = top == 0 && route == Route::fastest && ways_->chart_is_modest();
  const bool walks = !wants_chart && ways_->walks(route, threads);
  if (!walks && top == 0) return {columns, ways_->chart().next_token(sentences, logs, threads), {}};
  Laws laws = blank_laws(first_row(sentences, sentences.size()), columns, top, logs ? -kInfinity : 0);
  const auto redo = [&](std::span<const std::size_t> chosen) {
    set_from_chart(laws, ways_->chart(), sentences, chosen, logs, threads);
  };
  if (!walks) {
    std::vector<std::size_t> all(sentences.size());
    std::iota(all.begin(), all.end(), 0);
    redo(all);
    return laws;
  }

  const std::vector<Piece> pieces = pieces_of(sentences, ways_->words(), false);
  walk_each(*ways_, pieces, threads,
            [&](std::size_t i, PrefixSearch& search, Passage passage, Steps& steps, double limit) {
              std::vector<bool> taken(passage.words.size() + 1);
              const auto take = [&](std::size_t position, std::span<const double> law) {
                taken[position] = true;
                const std::span<double> values = set_law(laws, pieces[i].place + position, law);
                if (logs)
                  std::ranges::transform(values, values.begin(),
                                         [](double value) { return std::log(value); });
              };
              const std::vector<Interval> prefixes =
                  search.tighten(passage, {kPrecision, token_precision()}, steps, limit, take);
              for (std::size_t k = 0; k < taken.size(); ++k) {
                if (taken[k] || prefixes[k].high == -kInfinity) continue;
                const std::size_t first = (pieces[i].place + k) * laws.columns;
                std::fill_n(&laws.values[first], laws.columns, kUnproven);
                if (top > 0) std::fill_n(&laws.tokens[first], laws.columns, -1);
              }
            });
  const std::vector<std::size_t> open = unproven(
      laws.values, sentences.size(), [&](std::size_t i) { return first_row(sentences, i) * laws.columns; });
  if (!open.empty() && route == Route::fastest) ways_->fall_back([&] { redo(open); });
  return laws;
}

Scores SentenceScorer::window_log_probs(std::span<const std::int32_t> rows, std::size_t width, int threads,
                                        Route route) const {
  if (!ways_->walks(route, threads)) return from_chart(ways_->window_chart().log_probs(rows, width, threads));
  const bool has_chart = ways_->chart_is_modest();
  const double precision = has_chart ? kWindowPrecision : std::max(kLargePrecision, token_precision());
  Scores scores = score_tokens(*ways_, pieces_of(rows, width, ways_->words()), rows.size(),
                               {kPrecision, precision}, threads);
  for (std::size_t i = 1; i < rows.size(); ++i) {
    if (i % width > 0 && scores.upper[i - 1] == -kInfinity) set_exact(scores, i, -kInfinity);
  }
  const std::vector<std::size_t> open =
      unproven(scores.value, rows.size() / width, [&](std::size_t i) { return i * width; });
  if (open.empty() || route == Route::bounds || !has_chart) return scores;
  ways_->fall_back([&] {
    std::vector<std::int32_t> some;
    for (const std::size_t i : open)
      some.insert(some.end(), rows.begin() + i * width, rows.begin() + (i + 1) * width);
    const Buffer<double> redone = ways_->window_chart().log_probs(some, width, threads);
    for (std::size_t i = 0; i < redone.size(); ++i)
      set_exact(scores, open[i / width] * width + i % width, redone[i]);
  });
  return scores;
}

Scores SentenceScorer::window_totals(std::span<const std::int32_t> rows, std::size_t width, int threads,
                                     Route route) const {
  if (!ways_->walks(route, threads)) {
    const Buffer<double> logs = ways_->window_chart().log_probs(rows, width, threads);
    Buffer<double> totals(rows.size() / width, 0);
    for (std::size_t i = 0; i < logs.size(); ++i) totals[i / width] += i % width > 0 ? logs[i] : 0;
    return from_chart(totals);
  }
  const std::vector<Piece> pieces = pieces_of(rows, width, ways_->words());
  const double least =
      std::clamp(kMeanWidthInPrecisions * token_precision(), kLeastMeanWidth, kWorstPrecision);
  const Goal goal{kWindowPrecision, least, true};
  std::vector<Interval> given(pieces.size()), wholes(pieces.size());
  walk_each(*ways_, pieces, threads,
            [&](std::size_t i, PrefixSearch& search, Passage passage, Steps& steps, double limit) {
              const std::vector<Interval> prefixes = search.tighten(passage, goal, steps, limit);
              given[i] = prefixes[pieces[i].opens_window ? 1 : 0];
              wholes[i] = prefixes.back();
            });
  Scores totals = from_chart(Buffer<double>(rows.size() / width, 0));
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const std::size_t row = pieces[i].place / width;
    if (wholes[i].high == -kInfinity || totals.upper[row] == -kInfinity) {
      set_exact(totals, row, -kInfinity);
      continue;
    }
    const double upper = std::min(wholes[i].high - given[i].low, 0.0);
    totals.value[row] += wholes[i].low > -kInfinity ? wholes[i].low - given[i].low : upper;
    totals.lower[row] += wholes[i].low - given[i].high;
    totals.upper[row] += upper;
  }
  return totals;
}

}  // namespace randlang::inference
