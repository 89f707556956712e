// What a fixed tree says of known words.

#include "inference/evidence/listed_messages.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

constexpr std::size_t kWordsInRun = 4096;

// One thread's messages for one sentence at a time.
class TreeReader {
 public:
  explicit TreeReader(const FixedTree& tree) : messages(tree), tree_(tree), dues_(tree.bottom() + 1) {
    dues_[0].reset(1);
    dues_[0].add(0, Wide(1), Semiring::sum);
  }

  void read(const Sentences& sentences, std::size_t i) {
    words.resize(sentences.length(i));
    sentences.read(i, tree_.words(), words);
  }

  // The weight of the words as a whole sentence, once the messages have risen.
  Wide total() const { return words.size() == tree_.length() ? messages.total() : Wide(); }

  // Calls visit(position, due, their sum) for each position that follows a possible prefix of the words.
  template <class Visit>
  void each_due(const Visit& visit, std::size_t level = 0, std::size_t node = 0) {
    Sums& due = dues_[level];
    if (due.keys().empty()) return;
    if (level == tree_.bottom()) {
      Wide sum;
      for (const Symbol word : due.keys()) sum += due[word];
      return visit(node, due, sum);
    }
    const std::size_t arity = tree_.tiers[level].arity;
    for (std::size_t k = 0; k < arity && node * arity + k <= messages.nodes(level + 1); ++k) {
      messages.advance(level, node, k, due, dues_[level + 1]);
      each_due(visit, level + 1, node * arity + k);
    }
  }

  ListedMessages messages;
  std::vector<Symbol> words;

 private:
  const FixedTree& tree_;
  std::vector<Sums> dues_;  // at each level of the path to the position in hand
};

template <class Job>
void each_sentence(const FixedTree& tree, const Sentences& sentences, int threads, const Job& job) {
  std::vector<std::unique_ptr<TreeReader>> readers(thread_count(threads));
  each_run(tree, sentences.offsets, kWordsInRun, threads,
           [&](std::size_t first, std::size_t count, int worker) {
             if (!readers[worker]) readers[worker] = std::make_unique<TreeReader>(tree);
             for (std::size_t i = first; i < first + count; ++i) {
               readers[worker]->read(sentences, i);
               job(i, *readers[worker]);
             }
           });
}

}  // namespace

Buffer<double> FixedTree::log_prob(const Sentences& sentences, int threads) const {
  Buffer<double> logs(sentences.size());
  each_sentence(*this, sentences, threads, [&](std::size_t i, TreeReader& reader) {
    reader.messages.rise(reader.words);
    logs[i] = std::min(reader.total().log(), 0.0);
  });
  return logs;
}

Buffer<double> FixedTree::token_log_probs(const Sentences& sentences, int threads) const {
  Buffer<double> logs(first_row(sentences, sentences.size()), -kInfinity);
  each_sentence(*this, sentences, threads, [&](std::size_t i, TreeReader& reader) {
    double* const out = &logs[first_row(sentences, i)];
    reader.messages.rise(reader.words);
    reader.each_due([&](std::size_t position, Sums& due, Wide sum) {
      if (position == reader.words.size()) return;
      const Symbol word = reader.words[position];
      if (word <= words()) out[position] = word == words() ? 0 : (due[word] / sum).log();
    });
    const bool whole = std::cmp_equal(sentences.offsets[i + 1] - sentences.offsets[i], length());
    if (whole && reader.total()) out[length()] = 0;
  });
  return logs;
}

Buffer<double> FixedTree::next_token(const Sentences& sentences, bool logs, int threads) const {
  const std::size_t columns = std::size_t{words()} + 1,
                    size = first_row(sentences, sentences.size()) * columns;
  require_memory(8.0 * size, "the table of next-token probabilities");
  Buffer<double> rows(size);
  each_sentence(*this, sentences, threads, [&](std::size_t i, TreeReader& reader) {
    double* const out = &rows[first_row(sentences, i) * columns];
    std::fill(out, rows.data() + first_row(sentences, i + 1) * columns, logs ? -kInfinity : 0);
    reader.messages.rise(reader.words);
    reader.each_due([&](std::size_t position, Sums& due, Wide sum) {
      for (const Symbol word : due.keys()) {
        const Wide share = due[word] / sum;
        out[position * columns + word] = logs ? share.log() : share.value();
      }
    });
    if (reader.messages.total()) out[length() * columns + words()] = logs ? 0 : 1;
  });
  return rows;
}

void FixedTree::fill_masks(const Sentences& sentences, std::span<const std::size_t> firsts,
                           std::span<double> rows, int threads) const {
  each_sentence(*this, sentences, threads, [&](std::size_t i, TreeReader& reader) {
    reader.messages.rise(reader.words);
    if (!reader.total()) return;
    reader.messages.fall();
    for (std::size_t position = 0, row = firsts[i]; position < length() && row < firsts[i + 1]; ++position) {
      if (reader.words[position] != words()) continue;
      for (const Entry& word : reader.messages.inside(bottom(), position)) {
        rows[row * words() + word.symbol] = reader.messages.posterior(word);
      }
      ++row;
    }
  });
}

std::vector<Traced> FixedTree::parse(const Sentences& sentences, std::size_t each,
                                     std::optional<std::uint64_t> seed, int threads) const {
  std::vector<Traced> trees(sentences.size() * each);
  each_sentence(*this, sentences, threads, [&](std::size_t i, TreeReader& reader) {
    reader.messages.rise(reader.words, seed ? Semiring::sum : Semiring::max);
    for (std::size_t k = 0; k < each && reader.total(); ++k) {
      poll_interrupt();
      Stream random = draw_stream(seed.value_or(0), i, k);
      trees[i * each + k] = trace(reader.messages, seed ? &random : nullptr);
    }
  });
  return trees;
}

Buffer<double> FixedTree::valid_nodes(const Sentences& sentences, int threads) const {
  const std::size_t depth = bottom() - 1;
  Buffer<double> shares(sentences.size() * depth);
  each_sentence(*this, sentences, threads, [&](std::size_t i, TreeReader& reader) {
    std::ranges::replace(reader.words, words(), words() + 1);  // A mask is no word here.
    reader.messages.rise(reader.words);
    shares[i * depth] = reader.total() ? 1 : 0;
    for (std::size_t level = 2; level < bottom(); ++level) {
      double valid = 0;
      for (std::size_t node = 0; node < reader.messages.nodes(level); ++node) {
        valid += !reader.messages.inside(level, node).empty();
      }
      shares[i * depth + level - 1] = valid / widths[level];
    }
  });
  return shares;
}

}  // namespace randlang::inference
