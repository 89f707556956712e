#include "inference/evidence/sweep.hpp"
#include "inference/vectors.hpp"
#include "randlang/numeric/parallel.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::inference {
namespace {

// to[j][i] = from[i][j], in squares of 16 bytes a side, since wider shuffles are slow on some processors.
template <class T>
void turn(const T* from, std::size_t from_row, std::size_t rows, std::size_t columns, T* to,
          std::size_t to_row) {
  constexpr int kSide = 16 / sizeof(T);
  const std::size_t whole_rows = rows - rows % kSide, whole_columns = columns - columns % kSide;
  for (std::size_t i = 0; i < whole_rows; i += kSide) {
    for (std::size_t j = 0; j < whole_columns; j += kSide) {
      const T* const in = from + i * from_row + j;
      T* const out = to + j * to_row + i;
      const auto a = load<T, kSide>(in), b = load<T, kSide>(in + from_row);
      if constexpr (kSide == 2) {
        store(out, __builtin_shufflevector(a, b, 0, 2));
        store(out + to_row, __builtin_shufflevector(a, b, 1, 3));
      } else {
        const auto c = load<T, kSide>(in + 2 * from_row), d = load<T, kSide>(in + 3 * from_row);
        const auto ab = __builtin_shufflevector(a, b, 0, 4, 1, 5),
                   cd = __builtin_shufflevector(c, d, 0, 4, 1, 5);
        const auto ba = __builtin_shufflevector(a, b, 2, 6, 3, 7),
                   dc = __builtin_shufflevector(c, d, 2, 6, 3, 7);
        store(out, __builtin_shufflevector(ab, cd, 0, 1, 4, 5));
        store(out + to_row, __builtin_shufflevector(ab, cd, 2, 3, 6, 7));
        store(out + 2 * to_row, __builtin_shufflevector(ba, dc, 0, 1, 4, 5));
        store(out + 3 * to_row, __builtin_shufflevector(ba, dc, 2, 3, 6, 7));
      }
    }
  }
  for (std::size_t j = whole_columns; j < columns; ++j) {
    for (std::size_t i = 0; i < whole_rows; ++i) to[j * to_row + i] = from[i * from_row + j];
  }
  for (std::size_t i = whole_rows; i < rows; ++i) {
    for (std::size_t j = 0; j < columns; ++j) to[j * to_row + i] = from[i * from_row + j];
  }
}

// A block has a line for each child and symbol, and then one for each head. `Arity` is 0 for any.
template <class T, std::size_t Arity>
class Blocks {
  static constexpr std::size_t kLine = kBlockNodes<T>, kStep = kLanes<T>, kParts = kLine / kStep;
  static constexpr int kFraction = std::numeric_limits<T>::digits - 1;
  static constexpr int kBias = std::numeric_limits<T>::max_exponent - 1;
  using Whole = Vec<std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>>;

 public:
  explicit Blocks(const Sweep<T>& sweep)
      : sweep_(sweep),
        layer_(sweep.tier.layer),
        packed_(std::get<PackedLayer<T>>(sweep.tier.packed)),
        symbols_(sweep.tier.child_symbols),
        heads_(layer_.heads()),
        row_(arity() * symbols_) {}

  bool run() {
    for (std::size_t first = 0; first < sweep_.nodes; first += kLine) {
      if (first % 1024 == 1024 - kLine) poll_interrupt();
      const std::size_t count = std::min(kLine, sweep_.nodes - first);
      T* const block = sweep_.kept + first * (row_ + heads_);
      sweep_.up ? rise(first, count, block) : fall(first, count, block);
    }
    for (std::size_t lane = 0; lane < kStep; ++lane) {
      if (!sound_[lane]) return false;
    }
    return true;
  }

 private:
  std::size_t arity() const { return Arity > 0 ? Arity : sweep_.tier.arity; }

  // Brings one child's messages into the layer's range, and returns the powers of 2 that they have lost.
  Whole rescale(T* messages) {
    Vec<T> high{};
    Whole sound = sound_;
    for (std::size_t c = 0; c < symbols_; ++c) {
      high = larger(load(messages + c * kLine), high);
      sound &= load(messages + c * kLine) >= 0;
    }
    sound_ = sound & (high <= std::numeric_limits<T>::max());
    // The factor itself may be out of range.
    const Whole shift = packed_.top + kBias - (reinterpret_cast<Whole>(high) >> kFraction), half = shift >> 1;
    const auto first = reinterpret_cast<Vec<T>>((half + kBias) << kFraction);
    const auto second = reinterpret_cast<Vec<T>>((shift - half + kBias) << kFraction);
    const Vec<T> floor = splat(packed_.floor);
    for (T* at = messages; at != messages + symbols_ * kLine; at += kLine) {
      const Vec<T> given = load(at);
      store(at, given > 0 ? larger(given * first * second, floor) : Vec<T>{});
    }
    return -shift;
  }

  // A rule's weight times the messages of its children. `child` is the size of one child's messages.
  [[gnu::always_inline]] void weigh(T weight, const Symbol* body, const T* block, std::size_t child,
                                    Vec<T> (&terms)[kParts]) const {
    for (auto& term : terms) term = splat(weight);
    for (std::size_t k = 0; k < arity(); ++k) {
      const T* const line = block + k * child + body[k] * kLine;
      for (std::size_t p = 0; p < kParts; ++p) terms[p] *= load(line + p * kStep);
    }
  }

  void rise(std::size_t first, std::size_t count, T* block) {
    const std::size_t child = symbols_ * kLine;
    T* const sums = block + row_ * kLine;
    if (count < kLine) std::fill(block, sums, T{0});
    turn(sweep_.from + first * row_, row_, count, row_, block, kLine);
    for (std::size_t lane = 0; lane < count; lane += kStep) {
      Whole powers{};
      for (std::size_t k = 0; k < arity(); ++k) powers += rescale(block + k * child + lane);
      for (std::size_t i = 0; i < std::min(kStep, count - lane); ++i)
        sweep_.tallies[first + lane + i] = powers[i];
    }
    const T *const weights = packed_.weights.data(), *weight = weights;
    const Symbol* body = layer_.children.data();
    for (std::size_t a = 0; a < heads_; ++a) {
      Vec<T> sum[kParts]{}, terms[kParts];
      for (const T* const end = weights + layer_.firsts[a + 1]; weight != end; ++weight, body += arity()) {
        weigh(*weight, body, block, child, terms);
        for (std::size_t p = 0; p < kParts; ++p) sum[p] += terms[p];
      }
      for (std::size_t p = 0; p < kParts; ++p) store(sums + a * kLine + p * kStep, sum[p]);
    }
    turn(sums, kLine, heads_, count, sweep_.to + first * heads_, heads_);
  }

  // Only posteriors can underflow here, and only by less than the least normal number.
  void fall(std::size_t first, std::size_t count, const T* block) {
    const FlushSubnormals flush;
    const std::size_t child = symbols_ * kLine;
    const T* const sums = block + row_ * kLine;
    T *const below = sweep_.spare, *const above = below + row_ * kLine;
    std::fill(below, count < kLine ? above + heads_ * kLine : above, T{0});
    turn(sweep_.from + first * heads_, heads_, count, heads_, above, kLine);
    const T *const weights = packed_.weights.data(), *weight = weights;
    const Symbol* body = layer_.children.data();
    for (std::size_t a = 0; a < heads_; ++a) {
      Vec<T> inverse[kParts], share[kParts], terms[kParts];
      for (std::size_t p = 0; p < kParts; ++p) {
        inverse[p] = 1 / larger(load(sums + a * kLine + p * kStep), splat(std::numeric_limits<T>::min()));
        share[p] = load(above + a * kLine + p * kStep);
      }
      for (const T* const end = weights + layer_.firsts[a + 1]; weight != end; ++weight, body += arity()) {
        weigh(*weight, body, block, child, terms);
        for (std::size_t p = 0; p < kParts; ++p) terms[p] = terms[p] * inverse[p] * share[p];
        for (std::size_t k = 0; k < arity(); ++k) {
          T* const line = below + k * child + body[k] * kLine;
          for (std::size_t p = 0; p < kParts; ++p) store(line + p * kStep, load(line + p * kStep) + terms[p]);
        }
      }
    }
    const Vec<T> floor = splat(packed_.floor);
    for (std::size_t lane = 0; lane < count; lane += kStep) {
      Vec<T> raised{};
      for (std::size_t at = lane; at < row_ * kLine; at += kLine) {
        raised += load(block + at) <= floor ? load(below + at) : Vec<T>{};
      }
      for (std::size_t i = 0; i < std::min(kStep, count - lane); ++i)
        sweep_.tallies[first + lane + i] = raised[i];
    }
    turn(below, kLine, row_, count, sweep_.to + first * row_, row_);
  }

  const Sweep<T> sweep_;
  const RuleLayer& layer_;
  const PackedLayer<T>& packed_;
  const std::size_t symbols_, heads_, row_;
  Whole sound_ = Whole{} - 1;
};

template <class T>
bool sweep_any(const Sweep<T>& sweep) {
  if (sweep.tier.arity == 2) return Blocks<T, 2>(sweep).run();
  if (sweep.tier.arity == 3) return Blocks<T, 3>(sweep).run();
  return Blocks<T, 0>(sweep).run();
}

}  // namespace

template <>
bool float_sweep_kernel<kIsa>(const Sweep<float>& sweep) {
  return sweep_any(sweep);
}

template <>
bool double_sweep_kernel<kIsa>(const Sweep<double>& sweep) {
  return sweep_any(sweep);
}

}  // namespace randlang::inference
RANDLANG_KERNELS_END
