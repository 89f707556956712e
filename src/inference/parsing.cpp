// The parses of sentences: the best ones, or random ones.

#include "inference/evidence/fixed_tree.hpp"
#include "inference/tracer.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

using Member = Plan::Member;

// `each` random trees for every sentence; without a seed, the best one.
Parses parse(Scorer::Engine& engine, Sentences sentences, std::size_t each, std::optional<std::uint64_t> seed,
             int threads) {
  const Model& model = engine.model;
  sentences.masks = false;
  require_memory(each * (250.0 * sentences.size() + 50.0 * sentences.offsets.back()), "the list of parses");
  if (engine.fixed_tree) return assemble(model, engine.fixed_tree->parse(sentences, each, seed, threads));
  std::vector<Traced> trees(sentences.size() * each);
  const auto draw = [&](std::size_t sentence, const auto& make) {
    for (std::size_t i = 0; i < each; ++i) {
      Stream random = draw_stream(seed.value_or(0), sentence, i);
      trees[sentence * each + i] = make(seed ? &random : nullptr);
    }
  };
  const Pass pass{.mode = {.semiring = seed ? Semiring::sum : Semiring::max}, .threads = threads};
  engine.run(sentences, pass, [&](const Batch& batch) {
    Tracer tracer(model, batch);
    batch.each_trusted([&](const Member& member, std::uint32_t owner) {
      if (!batch.totals[owner]) return;
      draw(member.sentence, [&](Stream* random) { return tracer.trace(*member.top, random); });
    });
  });
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    if (sentences.length(i) > 0 || !model.list || !model.empty) continue;
    draw(i, [&](Stream* random) {
      poll_interrupt();
      Traced tree;
      tree.finish(model, random);
      return tree;
    });
  }
  Parses parses = assemble(model, std::move(trees));
  engine.normalise(sentences, parses.log_prob, each, threads);
  return parses;
}

}  // namespace

Parses Scorer::best_parses(const Sentences& sentences, int threads) const {
  return parse(*engine_, sentences, 1, std::nullopt, threads);
}

Parses Scorer::sample_parses(const Sentences& sentences, std::size_t samples, std::uint64_t seed,
                             int threads) const {
  return parse(*engine_, sentences, samples, seed, threads);
}

}  // namespace randlang::inference
