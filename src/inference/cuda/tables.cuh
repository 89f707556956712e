#pragma once

// The tables of a dense grammar on a card: those of the processor, padded to whole tiles.

#include "inference/cuda/tiles.cuh"
#include "inference/tables.hpp"

namespace randlang::inference::cuda {

/// Powers of 4 are ints here. This one marks a vector of zeros, and a true one below a quarter of it is
/// doubted.
inline constexpr int kNoPower = -(1 << 29);

inline int whole_power(double power) { return static_cast<int>(std::max<double>(power, kNoPower)); }

/// A matrix on the card, whose true entries are these times 4^power.
template <class Entry, class T>
struct CardMatrix {
  Array<Entry> values;
  int power;
  T floor;  ///< as in Matrix
};

/// `count` rows of `stride` numbers become `rows` rows of `columns`, filled up with zeros.
template <class T>
Array<T> padded(std::span<const T> values, std::size_t stride, std::size_t rows, std::size_t columns) {
  auto array = Array<T>::zeros(rows * columns);
  check(cudaMemcpy2DAsync(array.data(), columns * sizeof(T), values.data(), stride * sizeof(T),
                          stride * sizeof(T), values.size() / stride, cudaMemcpyDefault,
                          cudaStreamPerThread));
  return array;
}

/// Rows (b, c) and columns a become `width`² rows of `width`.
template <class T>
Array<T> square_rules(const Matrix<T>& rules, std::size_t N, std::size_t width) {
  const auto given = Array<T>::of(rules.values);
  Array<T> array(width * width * width);
  each<1>(array.size(), [=, from = given.data(), to = array.data(),
                         stride = given.size() / (N * N)] __device__(std::size_t i) {
    const std::size_t a = i % width, c = i / width % width, b = i / width / width;
    to[i] = a < N && b < N && c < N ? from[(b * N + c) * stride + a] : 0;
  });
  return array;
}

/// Those rules transposed, as RuleProduct takes them.
template <class T>
Array<Quad<T>> packed_rules(const Array<T>& square, std::size_t width, std::size_t depth) {
  Array<Quad<T>> array(width * depth);
  each<1>(array.size(), [=, from = square.data(), to = array.data()] __device__(std::size_t i) {
    const std::size_t a = i % width, quad = i / width;
    const T* const first = from + 4 * quad * width + a;
    to[a * depth + quad] = split(Four<T>{{first[0], first[width], first[2 * width], first[3 * width]}});
  });
  return array;
}

/// Each table is made on first use, and is whole by the time another thread's stream can see it.
template <class T>
class CardTables {
 public:
  using Rules = CardMatrix<Quad<T>, T>;
  struct Emission {
    CardMatrix<T, T> matrix;  ///< `width` rows of `word_width`
    Array<double> factors;
    Array<T> floors;
  };

  explicit CardTables(const Tables& tables)
      : model(tables.model),
        N(model.symbols),
        width(parts(N, kSide) * kSide),
        word_width(parts(model.words, 2 * kSide) * 2 * kSide),
        pair_rows(parts(N, 2) * 2),
        root(model.lexicon.size()),
        dense(tables.dense<T>()),
        tables_(tables),
        rules_(2 * model.layers),
        squares_(model.layers) {
    leaves = padded<T>(dense.leaves, dense.width, root + 1, width);
    Buffer<T> law(dense.width);
    std::vector<int> powers(root + 1, whole_power(dense.pack(model.root, law.data())));
    std::ranges::transform(dense.leaf_powers, powers.begin(), whole_power);
    copy(law.data(), law.size(), leaves.data() + std::size_t{root} * width);
    leaf_powers = Array<int>::of(powers);
    wait();
  }

  const Model& model;
  const int N, width, word_width;
  const int pair_rows;  ///< the left children among the pairs of a cell
  const Symbol root;    ///< the row of `leaves` that holds the root's law
  const DenseTables<T>& dense;
  Array<T> leaves;
  Array<int> leaf_powers;

  const Rules& rules(std::size_t layer, bool turned) const {
    return rules_[2 * layer + turned].get([&] {
      const Matrix<T>& given = turned ? dense.turned_rules(layer) : dense.rules(layer);
      return ready(given, packed_rules(square_rules(given, N, width), width, pair_rows * width / 4));
    });
  }

  const CardMatrix<T, T>& square(std::size_t layer) const {
    return squares_[layer].get(
        [&] { return ready(dense.rules(layer), square_rules(dense.rules(layer), N, width)); });
  }

  /// N rows of `width`.
  const CardMatrix<T, T>& descent(std::size_t map) const {
    return descents_.get([&] {
      std::vector<CardMatrix<T, T>> maps;
      for (const Matrix<T>& given : dense.descents(tables_.descents())) {
        maps.push_back(ready(given, padded<T>(given.values, dense.width, N, width)));
      }
      return maps;
    })[map];
  }

  const Emission& emission() const {
    return emission_.get([&] {
      const auto& given = dense.emission();
      auto factors = padded<double>(given.factors, dense.word_width, 1, word_width);
      auto floors = padded<T>(given.floors, dense.word_width, 1, word_width);
      return Emission{
          ready(given.matrix, padded<T>(given.matrix.values, dense.word_width, width, word_width)),
          std::move(factors), std::move(floors)};
    });
  }

 private:
  template <class Entry>
  static CardMatrix<Entry, T> ready(const Matrix<T>& given, Array<Entry> values) {
    wait();
    return {std::move(values), whole_power(given.power), static_cast<T>(given.floor)};
  }

  const Tables& tables_;
  std::vector<Lazy<Rules>> rules_;
  std::vector<Lazy<CardMatrix<T, T>>> squares_;
  Lazy<std::vector<CardMatrix<T, T>>> descents_;
  Lazy<Emission> emission_;
};

}  // namespace randlang::inference::cuda
