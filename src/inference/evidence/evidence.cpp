// Hands each call to the fixed tree, if the language has one, and otherwise to the charts.

#include "inference/evidence/charted.hpp"
#include "inference/evidence/fixed_tree.hpp"
#include "inference/evidence/valid_pieces.hpp"
#include "randlang/numeric/error.hpp"

namespace randlang::inference {
namespace {

// The length of every sentence, or 0 if it varies.
std::size_t fixed_length(const Scorer::Engine& engine) {
  require(engine.model.shape != Shape::given, "evidence needs a scorer without given trees");
  return engine.fixed_tree ? engine.fixed_tree->length() : engine.model.length;
}

void require_room(std::span<const std::int64_t> offsets, const Draws& draws) {
  require_memory(draws.samples * (300.0 * (offsets.size() - 1) + 50.0 * offsets.back()),
                 "the list of samples");
}

// `what` names an observation in the refusal of one that is impossible.
Corpus gather_samples(const Model& model, std::vector<Traced> trees, const Draws& draws, const char* what) {
  const auto missing = std::ranges::find(trees, -kInfinity, &Traced::log_weight);
  if (missing != trees.end()) {
    refuse(what, ' ', (missing - trees.begin()) / draws.samples,
           " is impossible: no sentence of this language agrees with it");
  }
  return assemble(model, std::move(trees)).trees;
}

Corpus fill_in(Scorer::Engine& engine, const Sentences& sentences, const Draws& draws, const char* what) {
  const std::size_t length = fixed_length(engine);
  for (std::size_t i = 0; length > 0 && i < sentences.size(); ++i) {
    require(sentences.length(i) == length, "every sentence of this language has ", length, " words, but ",
            what, ' ', i, " has ", sentences.length(i));
  }
  require_room(sentences.offsets, draws);
  return gather_samples(engine.model,
                        engine.fixed_tree ? engine.fixed_tree->sample({sentences, engine.model.words}, draws)
                                          : chart_infill(engine, sentences, draws),
                        draws, what);
}

}  // namespace

Marginals marginals(const Scorer& scorer, const Likelihoods& likelihoods, bool spans, int threads) {
  Scorer::Engine& engine = scorer.engine();
  const Observed observed(likelihoods, engine.model.words, fixed_length(engine));
  if (!engine.fixed_tree) return chart_marginals(engine, observed, spans, threads);
  require(!spans, "this language has one tree, so the marginals of its depths are those of all its spans");
  return engine.fixed_tree->marginals(observed, threads);
}

Corpus sample_posterior(const Scorer& scorer, const Likelihoods& likelihoods, const Draws& draws) {
  Scorer::Engine& engine = scorer.engine();
  const Observed observed(likelihoods, engine.model.words, fixed_length(engine));
  require_room(observed.offsets, draws);
  return gather_samples(
      engine.model,
      engine.fixed_tree ? engine.fixed_tree->sample(observed, draws) : chart_samples(engine, observed, draws),
      draws, "observation");
}

Corpus infill(const Scorer& scorer, const Sentences& sentences, const Draws& draws) {
  OwnSentences own;
  for (std::size_t i = 0; i < sentences.size(); ++i) own.add(sentences, i, scorer.words(), 0);
  return fill_in(scorer.engine(), own.view(), draws, "sentence");
}

Corpus complete(const Scorer& scorer, const Sentences& prompts, const Draws& draws) {
  Scorer::Engine& engine = scorer.engine();
  const std::size_t length = fixed_length(engine);
  if (length == 0) {
    require_room(prompts.offsets, draws);
    return gather_samples(engine.model, chart_completions(engine, prompts, draws), draws, "prompt");
  }
  OwnSentences padded;
  for (std::size_t i = 0; i < prompts.size(); ++i) padded.add(prompts, i, scorer.words(), length);
  return fill_in(engine, padded.view(), draws, "prompt");
}

Buffer<double> valid_nodes(const Scorer& scorer, const Sentences& sentences, int threads) {
  const Scorer::Engine& engine = scorer.engine();
  if (engine.fixed_tree) return engine.fixed_tree->valid_nodes(sentences, threads);
  const RuleLanguage* const list = engine.model.own_list();
  require(list != nullptr && list->layered() != nullptr, "valid_nodes needs a layered grammar");
  return valid_pieces(*list->layered(), sentences, threads);
}

std::vector<Estimate> plateaus(const Scorer& scorer, const Draws& draws) {
  require(draws.samples >= 2, "an error needs at least 2 sentences");
  const Scorer::Engine& engine = scorer.engine();
  require(engine.fixed_tree != nullptr, "plateaus needs a layered grammar whose sentences all have one tree");
  return engine.fixed_tree->plateaus(*engine.model.own_list(), draws);
}

}  // namespace randlang::inference
