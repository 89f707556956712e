// Marginals and samples on a fixed tree. An observation starts in the precision of its likelihoods, and
// comes again in a wider form if the floor under its messages may have mattered.

#include "inference/evidence/listed_messages.hpp"
#include "inference/evidence/sweep.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

// The messages of so many words stay in the second level of cache, at the usual sizes of alphabet.
constexpr std::size_t kWordsInSweep = 512;

// The messages of a few observations in precision T.
template <class T>
class Sweeps {
 public:
  // The most that the floor may add to any probability.
  static constexpr double kTolerance = sizeof(T) == 4 ? 0x1p-40 : 0x1p-200;

  explicit Sweeps(const FixedTree& tree) : tree_(tree) {}

  bool usable() const {
    return std::ranges::all_of(
        tree_.tiers, [](const Tier& tier) { return std::get<PackedLayer<T>>(tier.packed).floor > 0; });
  }

  // Writes the posteriors straight to `out`, if that is set and has this precision.
  void run(const Observed& observed, std::size_t first, std::size_t count, Marginals* out) {
    const T* const leaves = observed.rows(first, count, leaves_, logs);
    lay_out(first, count, out);
    powers_.assign(count, 0);
    raised.assign(count, 0);
    const std::size_t bottom = tree_.bottom();
    for (std::size_t level = bottom; level-- > 0;) {
      const T* const from = level + 1 == bottom ? leaves : insides_[level + 1];
      if (!pass(level, true, from, insides_[level], powers_)) observed.check(first, count);
    }
    words_ = leaves;
    for (std::size_t i = 0; i < count; ++i) {
      logs[i] += std::log(double{insides_[0][i]}) + powers_[i] * std::numbers::ln2;
      posteriors[0][i] = insides_[0][i] > 0;
    }
    for (std::size_t level = 0; level < bottom; ++level) {
      pass(level, false, posteriors[level], posteriors[level + 1], raised);
    }
  }

  Wide inside(std::size_t i, std::size_t level, std::size_t node, Symbol symbol) const {
    const T* const rows = level == tree_.bottom() ? words_ : insides_[level];
    return Wide(rows[(i * tree_.widths[level] + node) * tree_.symbols(level) + symbol]);
  }

  std::vector<double> logs, raised;  // by observation
  std::vector<T*> posteriors;        // by level

 private:
  void lay_out(std::size_t first, std::size_t count, Marginals* out) {
    const auto lines = [](std::size_t size) { return (size + kBlockNodes<T> - 1) / kBlockNodes<T>; };
    std::vector<std::pair<T**, std::size_t>> places;
    std::size_t size = 0, largest_block = 0;
    const auto claim = [&](T*& place, std::size_t entries) {
      places.emplace_back(&place, size);
      size += lines(entries) * kBlockNodes<T>;
    };
    for (auto* all : {&insides_, &kept_, &posteriors}) all->resize(tree_.bottom() + 1);
    for (std::size_t level = 0; level <= tree_.bottom(); ++level) {
      const std::size_t each = tree_.widths[level] * tree_.symbols(level);
      auto* const laws = out && level > 0 ? std::get_if<Buffer<T>>(&out->levels[level - 1].laws) : nullptr;
      if (laws) {
        posteriors[level] = laws->data() + first * each;
      } else {
        claim(posteriors[level], count * each);
      }
      if (level == tree_.bottom()) break;
      const std::size_t block = Sweep<T>::block_size(tree_.tiers[level]);
      claim(insides_[level], count * each);
      claim(kept_[level], lines(count * tree_.widths[level]) * block);
      largest_block = std::max(largest_block, block);
    }
    claim(spare_, largest_block);
    if (memory_.size() < size) memory_ = Buffer<T>(size);
    for (const auto& [place, offset] : places) *place = memory_.data() + offset;
    tallies_.resize(count * tree_.length());
  }

  // Adds the tallies of each observation's nodes to its sum.
  bool pass(std::size_t level, bool up, const T* from, T* to, std::span<double> sums) {
    const std::size_t width = tree_.widths[level];
    const bool sound = run_sweep(Sweep<T>{tree_.tiers[level], up, sums.size() * width, from, to,
                                          tallies_.data(), kept_[level], spare_});
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] += std::reduce(&tallies_[i * width], &tallies_[i * width] + width);
    }
    return sound;
  }

  const FixedTree& tree_;
  Buffer<T> leaves_, memory_;
  std::vector<T*> insides_, kept_;  // by level
  T* spare_ = nullptr;
  const T* words_ = nullptr;
  std::vector<double> powers_;
  Buffer<double> tallies_;
};

// One thread's ladder of forms. It writes to `marginals` or to `trees`, whichever is set.
class Ladder {
 public:
  struct Task {
    const FixedTree& tree;
    const Observed& observed;
    Draws draws;
    Marginals* marginals;
    std::vector<Traced>* trees;
  };

  explicit Ladder(const Task& task) : task_(task), tree_(task.tree), sweeps_(tree_, tree_) {}

  template <class T>
  void solve(std::size_t first, std::size_t count) {
    Sweeps<T>& sweeps = std::get<Sweeps<T>>(sweeps_);
    if (!sweeps.usable()) return widen<T>(first, count);
    sweeps.run(task_.observed, first, count, task_.marginals);
    for (std::size_t i = 0; i < count; ++i) {
      if (!(sweeps.raised[i] <= Sweeps<T>::kTolerance)) {
        widen<T>(first + i, 1);
        continue;
      }
      const auto inside = [&](std::size_t level, std::size_t node, Symbol symbol) {
        return sweeps.inside(i, level, node, symbol);
      };
      finish(first + i, sweeps.logs[i], inside);
      if (!task_.marginals || task_.observed.single() == std::is_same_v<T, float>) continue;
      for (std::size_t level = 1; level <= tree_.bottom(); ++level) {
        const std::size_t each = tree_.widths[level] * tree_.symbols(level);
        auto& laws = std::get<Buffer<float>>(task_.marginals->levels[level - 1].laws);
        std::copy_n(sweeps.posteriors[level] + i * each, each, &laws[(first + i) * each]);
      }
    }
  }

 private:
  template <class T>
  void widen(std::size_t first, std::size_t count) {
    if constexpr (std::is_same_v<T, float>) {
      solve<double>(first, count);
    } else {
      for (std::size_t i = first; i < first + count; ++i) solve_in_lists(i);
    }
  }

  void solve_in_lists(std::size_t i) {
    task_.observed.check(i, 1);
    ListedMessages& messages = listed_ ? *listed_ : listed_.emplace(tree_);
    messages.rise(tree_.length(), [&](std::size_t position, std::vector<Entry>& out) {
      task_.observed.read(i, position, out);
    });
    finish(i, messages.total().log(), messages);
    if (!task_.marginals) return;
    messages.fall();
    for (std::size_t level = 1; level <= tree_.bottom(); ++level) {
      Marginals::Level& out = task_.marginals->levels[level - 1];
      const std::size_t each = out.nodes * out.symbols;
      std::visit([&](auto& laws) { std::fill_n(&laws[i * each], each, 0); }, out.laws);
      for (std::size_t node = 0; node < out.nodes; ++node) {
        for (const Entry& entry : messages.inside(level, node)) {
          set_marginal(out, i * out.nodes + node, entry.symbol, messages.posterior(entry));
        }
      }
    }
  }

  template <class Inside>
  void finish(std::size_t i, double log_evidence, const Inside& inside) {
    if (task_.marginals) task_.marginals->log_evidence[i] = log_evidence;
    if (!task_.trees || log_evidence == -kInfinity) return;
    for (std::size_t k = 0; k < task_.draws.samples; ++k) {
      poll_interrupt();
      Stream random = draw_stream(task_.draws.seed, i, k);
      (*task_.trees)[i * task_.draws.samples + k] = tree_.trace(inside, &random);
    }
  }

  const Task& task_;
  const FixedTree& tree_;
  std::tuple<Sweeps<float>, Sweeps<double>> sweeps_;
  std::optional<ListedMessages> listed_;
};

void solve_all(const Ladder::Task& task) {
  std::vector<std::unique_ptr<Ladder>> ladders(thread_count(task.draws.threads));
  const auto solve = [&](std::size_t first, std::size_t count, int worker) {
    auto& ladder = ladders[worker];
    if (!ladder) ladder = std::make_unique<Ladder>(task);
    task.observed.single() ? ladder->solve<float>(first, count) : ladder->solve<double>(first, count);
  };
  each_run(task.tree, task.observed.offsets, kWordsInSweep, task.draws.threads, solve);
}

}  // namespace

Marginals FixedTree::marginals(const Observed& observed, int threads) const {
  double entries = 0;
  for (std::size_t level = 1; level <= bottom(); ++level) entries += 1.0 * widths[level] * symbols(level);
  require_memory(entries * observed.size() * (observed.single() ? 4 : 8), "the table of marginals");
  Marginals found{{}, Buffer<double>(observed.size()), {}};
  for (std::size_t level = 1; level <= bottom(); ++level) {
    found.levels.push_back(
        blank_level(observed, observed.size() * widths[level], widths[level], symbols(level), false));
  }
  solve_all({*this, observed, {.threads = threads}, &found, nullptr});
  return found;
}

std::vector<Traced> FixedTree::sample(const Observed& observed, const Draws& draws) const {
  std::vector<Traced> trees(observed.size() * draws.samples);
  solve_all({*this, observed, draws, nullptr, &trees});
  return trees;
}

}  // namespace randlang::inference
