#include "inference/evidence/observed.hpp"

#include "numeric/exponentials.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {

Observed::Observed(const Likelihoods& likelihoods, Symbol words, std::size_t length)
    : offsets(likelihoods.offsets), words(words), soft_(&likelihoods) {
  const std::size_t values = std::visit([](auto all) { return all.size(); }, likelihoods.values);
  require(!offsets.empty() && offsets[0] == 0 && std::ranges::is_sorted(offsets) &&
              static_cast<double>(offsets.back()) * words == static_cast<double>(values),
          "offsets must rise from 0 to the number of rows of likelihoods, which have ", words,
          " entries each");
  for (std::size_t i = 0; length > 0 && i < size(); ++i) {
    require(this->length(i) == length, "every sentence of this language has ", length,
            " words, but observation ", i, " has likelihoods for ", this->length(i));
  }
}

Observed::Observed(const Sentences& sentences, Symbol words)
    : offsets(sentences.offsets), words(words), hard_(&sentences) {}

void Observed::check(std::size_t first, std::size_t count) const {
  if (!soft_) return;
  const double least = soft_->logs ? -kInfinity : 0;
  const auto check_one = [&](auto all, std::size_t i) {
    const auto values = all.subspan(offsets[i] * words, length(i) * words);
    const auto bad = std::ranges::find_if_not(values, [&](double x) { return x >= least && x < kInfinity; });
    if (bad == values.end()) return;
    refuse(
        soft_->logs ? "log likelihoods must be finite or -inf" : "likelihoods must be finite and at least 0",
        ", but observation ", i, " has ", *bad, " at position ", (bad - values.begin()) / words);
  };
  for (std::size_t i = first; i < first + count; ++i) {
    poll_interrupt();
    std::visit([&](auto all) { check_one(all, i); }, soft_->values);
  }
}

void Observed::read(std::size_t i, std::size_t position, std::vector<Entry>& out) const {
  if (hard_) return word_likelihoods(hard_->word(i, position, words), words, out);
  out.clear();
  const auto read_row = [&](auto all) {
    for (Symbol word = 0; word < words; ++word) {
      const double given = all[(offsets[i] + position) * words + word];
      if (const Wide value = soft_->logs ? Wide::from_log(given) : Wide(given)) out.push_back({word, value});
    }
  };
  std::visit(read_row, soft_->values);
}

template <class T>
const T* Observed::rows(std::size_t first, std::size_t count, Buffer<T>& spare,
                        std::vector<double>& shifts) const {
  shifts.assign(count, 0);
  if (soft_ && !soft_->logs) {
    if (const auto* own = std::get_if<std::span<const T>>(&soft_->values))
      return own->data() + offsets[first] * words;
  }
  if (soft_ && soft_->logs) check(first, count);
  spare.resize((offsets[first + count] - offsets[first]) * words);
  std::vector<double> given(words), shares(words);
  T* out = spare.data();
  for (std::size_t i = first; i < first + count; ++i) {
    for (std::size_t position = 0; position < length(i); ++position, out += words) {
      if (hard_) {
        const Symbol word = hard_->word(i, position, words);
        std::fill_n(out, words, static_cast<T>(word == words));
        if (word < words) out[word] = 1;
        continue;
      }
      const std::size_t start = (offsets[i] + position) * words;
      std::visit([&](auto all) { std::copy_n(&all[start], words, given.begin()); }, soft_->values);
      if (!soft_->logs) {
        std::ranges::copy(given, out);
        continue;
      }
      const double high = largest(given), shift = high > -kInfinity ? high : 0;
      exponentials(given, shift, shares.data());
      shifts[i - first] += shift;
      for (Symbol word = 0; word < words; ++word) {
        out[word] = given[word] > -kInfinity ? std::max<T>(shares[word], std::numeric_limits<T>::min()) : 0;
      }
    }
  }
  return spare.data();
}

template const float* Observed::rows(std::size_t, std::size_t, Buffer<float>&, std::vector<double>&) const;
template const double* Observed::rows(std::size_t, std::size_t, Buffer<double>&, std::vector<double>&) const;

void word_likelihoods(Symbol word, Symbol words, std::vector<Entry>& out) {
  out.clear();
  if (word < words) out.push_back({word, Wide(1)});
  for (Symbol any = 0; word == words && any < words; ++any) out.push_back({any, Wide(1)});
}

Marginals::Level blank_level(const Observed& observed, std::size_t rows, std::size_t nodes,
                             std::size_t symbols, bool zeroed) {
  Marginals::Level level{nodes, symbols, {}};
  if (!observed.single()) level.laws = Buffer<double>();
  std::visit([&](auto& laws) { zeroed ? laws.resize(rows * symbols, 0) : laws.resize(rows * symbols); },
             level.laws);
  return level;
}

}  // namespace randlang::inference
