#include "inference/tables.hpp"
#include "numeric/exponentials.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

constexpr std::size_t kWordRuleBytes = 128 << 20;
constexpr double kLeastFactor = 0x1p-960;

template <class T>
std::size_t padded(std::size_t count) {
  const std::size_t bytes = active_isa() == Isa::avx512 ? 64 : active_isa() == Isa::avx2 ? 32 : 16;
  const std::size_t lanes = bytes / sizeof(T);
  return (count + lanes - 1) / lanes * lanes;
}

template <class T>
T narrowed(double value) {
  return value < Range<T>::kLeast ? 0 : static_cast<T>(value);
}

// The power of 4 that leaves `largest` in [2^top, 2^(top + 2)).
double power_for(Wide largest, int top) { return std::floor((largest.power() - top) / 2); }

}  // namespace

template <class T>
DenseTables<T>::DenseTables(const Model& model)
    : width(padded<T>(model.symbols)),
      word_width(padded<T>(model.words)),
      leaves(model.lexicon.size() * width),
      leaf_powers(model.lexicon.size()),
      model_(model),
      rules_(model.layers),
      turned_rules_(model.layers) {
  const auto branchings = std::span(model.log_weights).first(model.first_word_rule());
  has_missing_rules = std::ranges::find(branchings, -kInfinity) != branchings.end();
  std::vector<Entry> entries;
  for (std::size_t word = 0; word < model.lexicon.size(); ++word) {
    if (word % 256 == 0) poll_interrupt();
    entries.clear();
    for (const Headed& rule : model.lexicon[word]) entries.push_back({rule.head, rule.weight});
    leaf_powers[word] = pack(entries, &leaves[word * width]);
    usable = usable && (entries.empty() || leaf_powers[word] > -0x1p22);
  }
}

template <class T>
double DenseTables<T>::pack(std::span<const Entry> entries, T* out) const {
  Wide largest;
  for (const Entry& entry : entries) largest = std::max(largest, entry.value);
  const double power = power_for(largest, Range<T>::kTop);
  std::fill_n(out, width, T{0});
  for (const Entry& entry : entries) out[entry.symbol] = narrowed<T>(entry.value.value(-2 * power));
  return power;
}

template <class T>
Matrix<T> DenseTables<T>::pack_rules(std::size_t layer, bool turned) const {
  const std::size_t N = model_.symbols;
  Matrix<T> matrix{Buffer<T>(N * N * width, 0), -Range<T>::kTop / 2.0};
  std::vector<double> row(N), terms(N, 0);
  for (std::size_t b = 0; b < N; ++b) {
    poll_interrupt();
    for (std::size_t a = 0; a < N; ++a) {
      const auto logs = std::span(model_.log_weights).subspan(((layer * N + a) * N + b) * N, N);
      exponentials(logs, -Range<T>::kTop * std::numbers::ln2, row.data());
      for (std::size_t c = 0; c < N; ++c) {
        const T value = narrowed<T>(row[c]);
        matrix.values[turned ? (b * N + a) * width + c : (b * N + c) * width + a] = value;
        // A rule that underflowed counts twice, as the exponential gives up a little above kLeast.
        terms[turned ? c : a] += value == 0 && logs[c] > -kInfinity ? 2 : row[c] * std::exp2(-Range<T>::kTop);
      }
    }
  }
  matrix.floor = Range<T>::trusted_floor(std::max(1.0, std::ranges::max(terms)));

  const std::size_t lanes = padded<T>(1), tail = N > lanes && N % lanes <= lanes / 4 ? N % lanes : 0;
  matrix.tail.assign(tail * N * width, 0);
  for (std::size_t t = 0; t < tail; ++t) {
    for (std::size_t i = 0; i < N * N; ++i) {
      matrix.tail[(t * N + i / N) * width + i % N] = matrix.values[i * width + N - tail + t];
    }
  }
  return matrix;
}

template <class T>
const Matrix<T>& DenseTables<T>::rules(std::size_t layer) const {
  return rules_[layer].get([&] { return pack_rules(layer, false); });
}

template <class T>
const Matrix<T>& DenseTables<T>::turned_rules(std::size_t layer) const {
  return turned_rules_[layer].get([&] { return pack_rules(layer, true); });
}

template <class T>
const Buffer<T>& DenseTables<T>::word_rules() const {
  return word_rules_.get([&] {
    const std::size_t N = model_.symbols, words = leaf_powers.size(), size = N * width, step = 96;
    if (words * size * sizeof(T) > kWordRuleBytes) return Buffer<T>();
    Buffer<T> table(words * size);
    for (std::size_t word = 0; word < words; word += step) {
      poll_interrupt();
      multiply<T>({std::min(step, words - word), size, N, &leaves[word * width], width, 1,
                   rules().values.data(), size, &table[word * size], size});
    }
    return table;
  });
}

template <class T>
const std::vector<Matrix<T>>& DenseTables<T>::descents(const Descents& source) const {
  return descents_.get([&] {
    const std::size_t N = model_.symbols;
    std::vector<Matrix<T>> matrices;
    for (const Descent& descent : source.maps) {
      std::vector<Wide> images(N * width);
      for (std::size_t a = 0; a < N; ++a) {
        images[a * width + a] = Wide(1);
        descent.apply(std::span(images).subspan(a * width, N));
      }
      const double power = power_for(*std::max_element(images.begin(), images.end()), 2 * Range<T>::kTop);
      Matrix<T>& matrix = matrices.emplace_back(Matrix<T>{{}, power, Range<T>::trusted_floor(N)});
      for (const Wide image : images) matrix.values.push_back(narrowed<T>(image.value(-2 * power)));
    }
    return matrices;
  });
}

template <class T>
const typename DenseTables<T>::Emission& DenseTables<T>::emission() const {
  return emission_.get([&] {
    const std::size_t N = model_.symbols;
    const double top = *std::max_element(leaf_powers.begin(), leaf_powers.begin() + model_.words);
    Emission table{{Buffer<T>(N * word_width, 0), top - Range<T>::kTop / 2.0, Range<T>::trusted_floor(N)},
                   Buffer<double>(word_width, 0),
                   Buffer<T>(word_width, 0)};
    for (Symbol word = 0; word < model_.words; ++word) {
      if (model_.lexicon[word].empty()) continue;
      for (const Headed& rule : model_.lexicon[word]) {
        table.matrix.values[rule.head * word_width + word] =
            narrowed<T>(rule.weight.value(Range<T>::kTop - 2 * leaf_powers[word]));
      }
      // A word too rare for its factor to be a double has a floor that no result reaches.
      const double factor = Wide(1, 2 * (leaf_powers[word] - top)).value();
      table.factors[word] = std::max(factor, kLeastFactor);
      table.floors[word] = factor < kLeastFactor
                               ? std::numeric_limits<T>::max() / 2
                               : static_cast<T>(std::max(table.matrix.floor, 0x1p-1020 / factor));
    }
    return table;
  });
}

template class DenseTables<float>;
template class DenseTables<double>;

}  // namespace randlang::inference
