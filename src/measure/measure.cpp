#include "randlang/measure/measure.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "measure/probe.hpp"
#include "randlang/measure/order.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

// The probes of a plan, and the size of what they have seen.
class Meter {
 public:
  Meter(const Setting& setting, const Plan& plan, bool derivations) : setting_(setting), plan_(plan) {
    require(plan.branchings != 0, "branchings must be at least 1");
    if (derivations) add_tree_probes();
    if (plan.words) probes_.push_back(word_probe(setting));
    if (plan.blocks) probes_.push_back(block_probe(Layer::surface, setting, plan.block_length));
    if (plan.information) probes_.push_back(distance_probe(setting, plan.distance));
  }

  void add(const Corpus& corpus, const Progress& progress = {}) {
    for_each_slice(corpus, sentences_, [&](const Slice& slice) {
      // A short slice is not worth the start of a thread.
      parallel_for(probes_.size(), slice.words.size() < 8192 ? 1 : setting_.threads,
                   [&](std::size_t probe, int /*worker*/) { probes_[probe]->add(slice); });
      tokens_ += slice.words.size();
      branchings_ += slice.rules.size();
      if (progress) progress(std::min<double>(tokens_, setting_.tokens), setting_.tokens);
    });
    sentences_ += corpus.sentences();
  }

  Measurements report(bool derivations) const {
    Measurements out;
    if (plan_.sparsity && setting_.language) out = sparsities(setting_.language->grammar());
    out.numbers["sentences"] = sentences_;
    out.numbers["tokens"] = tokens_;
    if (derivations) out.numbers["branchings"] = plan_.branchings.value_or(branchings_);
    if (plan_.entropy && !has_word_rules()) put(out, "surface_entropy", {0, 0});
    for (const auto& probe : probes_) probe->report(out);
    return out;
  }

 private:
  bool has_word_rules() const { return !setting_.language || setting_.language->grammar().word_rules(); }

  void add_layer(Layer layer, const Plan& plan) {
    if (plan.rules || plan.entropy || plan.energy || (plan.information && layer == Layer::hidden)) {
      probes_.push_back(layer_probe(layer, setting_, plan));
    }
  }

  void add_tree_probes() {
    Plan whole = plan_;
    if (plan_.branchings) {
      // Only the counts stop in mid-sentence; the other measurements need whole ones.
      add_layer(Layer::hidden,
                {.rules = plan_.rules, .entropy = false, .energy = false, .branchings = plan_.branchings});
      whole.rules = false;
      whole.branchings.reset();
    }
    add_layer(Layer::hidden, whole);
    if (has_word_rules()) add_layer(Layer::surface, plan_);
    if (plan_.entropy && setting_.language && setting_.language->measure() == Measure::global) {
      probes_.push_back(forest_probe(setting_));
    }
    if (plan_.overlap) probes_.push_back(overlap_probe(setting_));
    if (plan_.symbols) probes_.push_back(symbol_probe(setting_));
    if (plan_.blocks) probes_.push_back(block_probe(Layer::hidden, setting_, plan_.block_length));
  }

  Setting setting_;
  Plan plan_;
  std::vector<std::unique_ptr<Probe>> probes_;
  std::uint64_t sentences_ = 0, tokens_ = 0, branchings_ = 0;
};

bool needs_derivations(const Plan& plan) {
  return plan.rules || plan.entropy || plan.energy || plan.overlap || plan.symbols || plan.information ||
         plan.blocks || plan.branchings;
}

// Refuses the counts of a random grammar if their likely size is too large. t draws from a frozen row meet
// about t^a rules, with a near √(8x), or √(4y) for words. Every growing array is checked as well.
void require_room(const Ensemble& ensemble, double tokens, const Plan& plan) {
  constexpr double kEntryBytes = 80, kGroupBytes = 200;
  const double N = ensemble.N, T = ensemble.T, heads = std::clamp(tokens, 1.0, N);
  const auto distinct = [&](double width, double a) {
    return heads * std::min(width, std::pow(tokens / heads, std::min(1.0, 0.85 * a)));
  };
  const double rules = distinct(N * N, std::sqrt(8 * ensemble.x));
  const double word_rules = distinct(T, std::sqrt(4 * ensemble.y));
  const double words = T > 0 ? std::min(T, word_rules) : heads;

  double entries = plan.words ? words : 0;
  if (plan.rules || plan.entropy || plan.energy || plan.information) entries += rules + word_rules;
  if (plan.information) entries += std::bit_width<unsigned>(plan.distance) * std::min(words * words, rules);
  for (int k = 1; plan.blocks && k <= plan.block_length; ++k) {
    entries += std::min(std::pow(words, k), rules) + std::min(std::pow(heads, k), rules);
  }
  const double grouped = (plan.overlap ? rules + heads : 0) + (plan.symbols ? 2 * heads : 0);
  require_memory(kEntryBytes * entries + kGroupBytes * grouped,
                 message("counting the distinct rules and words of ", std::round(tokens), " tokens"));
}

// The first sentences of the corpus, up to the one that holds its nth branching.
std::size_t sentences_holding(const Corpus& corpus, std::uint64_t n) {
  std::size_t count = 0;
  for (std::uint64_t seen = 0; seen < n && count < corpus.sentences(); ++count) {
    seen += corpus.length(count) - (corpus.length(count) > 0);
  }
  return count;
}

// The size of a part. CorpusStream's would leave the cache before they are read, which halves the speed.
std::uint64_t part_size(double wanted, double words_each = 1) {
  return static_cast<std::uint64_t>(std::ceil(std::min(wanted, 0x1p18 / words_each)));
}

void stream_request(Meter& meter, const Source& source, Request part, const Progress& progress) {
  const bool by_sentences = part.sentences.has_value();
  auto& size = by_sentences ? part.sentences : part.tokens;
  for (std::uint64_t left = size.value_or(0); left > 0;) {
    size = part_size(left, by_sentences ? std::max(1.0, source.mean_length()) : 1);
    const Corpus corpus = sample(source, part);
    meter.add(corpus, progress);
    part.first += corpus.sentences();
    left -= std::min<std::uint64_t>(left, by_sentences ? corpus.sentences() : corpus.token_count());
  }
}

void stream_branchings(Meter& meter, const Source& source, Request part, std::uint64_t wanted,
                       const Progress& progress) {
  const double mean = source.mean_length(), words_each = mean / (mean - 1);
  double words = 0;
  for (std::uint64_t found = 0; found < wanted;) {
    require(words < 1e7 + 1e3 * words_each * (found + 1), "only ", found, " branchings came in ", words,
            " words, since this language's mean length rests on very rare sentences: give tokens instead");
    part.tokens = part_size(std::max(words_each * (wanted - found), words / 16));
    Corpus corpus = sample(source, part);
    corpus.truncate(sentences_holding(corpus, wanted - found));
    meter.add(corpus, progress);
    part.first += corpus.sentences();
    words += corpus.token_count();
    found += corpus.rules.size();
  }
}

}  // namespace

Measurements measure(const Source& source, const Request& request, const Plan& plan,
                     const Progress& progress) {
  require(request.sentences.has_value() + request.tokens.has_value() + plan.branchings.has_value() == 1,
          "give one of tokens, sentences and branchings");
  require(request.sentences != 0 && request.tokens != 0, "there is nothing to measure in an empty corpus");
  source.sampler();  // A source that cannot be sampled gives its own reason first.
  const double mean = source.mean_length();
  require(!plan.branchings || mean > 1, "branchings needs a mean sentence length above 1");
  const double tokens = plan.branchings  ? *plan.branchings * mean / (mean - 1)
                        : request.tokens ? *request.tokens
                                         : request.sentences.value_or(0) * mean;
  const double sentences = request.sentences ? *request.sentences : tokens / mean;
  const auto* language = dynamic_cast<const Language*>(&source);
  Request part = request;
  part.derivations = needs_derivations(plan);
  Meter meter({source.symbols(), source.words(), tokens, sentences, language, request.seed, request.threads},
              plan, part.derivations);
  if (language) {
    if (const auto& ensemble = language->grammar().ensemble()) require_room(*ensemble, tokens, plan);
  }

  if (plan.branchings) {
    stream_branchings(meter, source, part, *plan.branchings, progress);
  } else {
    stream_request(meter, source, part, progress);
  }
  return meter.report(part.derivations);
}

Measurements measure(const Corpus& corpus, const Plan& plan, int threads) {
  require(corpus.token_count() > 0, "there is nothing to measure in an empty corpus");
  if (plan.branchings) {
    require_derivations(corpus);
    require(*plan.branchings <= corpus.rules.size(), "the corpus has only ", corpus.rules.size(),
            " branchings, not ", *plan.branchings);
  }
  Setting setting = setting_of(corpus);
  setting.threads = threads;
  Meter meter(setting, plan, corpus.derivations);
  meter.add(corpus);
  return meter.report(corpus.derivations);
}

}  // namespace randlang
