// The dense chart on a CUDA card: cuts the sentences into batches that fit, and tries float and then double.

#include "inference/cuda/outside.cuh"
#include "inference/cuda/prefixes.cuh"

namespace randlang::inference {
namespace cuda {
namespace {

constexpr double kSpeed = 1000;  // in cores, roughly; it weighs the card's work against what it leaves

/// What a call needs beyond the inside weights.
struct Needs {
  bool prefixes = false, outside = false;
  double row_bytes = 0;
};

using Doubts = Buffer<std::uint8_t>;

class CudaBackend final : public Backend {
 public:
  CudaBackend(const Tables& tables, int card) : tables_(tables), model_(tables.model), card_(card) {}

  Order log_weights(const Sentences& sentences, Order order, std::span<double> logs) const override {
    return with_totals<true>(sentences, std::move(order), {}, [&](auto& chart, const auto& totals, Doubts&) {
      for (std::size_t i = 0; i < totals.size(); ++i) logs[chart.batch.members[i].sentence] = totals[i];
    });
  }

  Order token_log_probs(const Sentences& sentences, Order order, double log_start,
                        std::span<double> rows) const override {
    return widening(sentences, std::move(order), {.prefixes = true}, [&](auto& chart) {
      walk(chart);
      const Buffer<double> logs = log_prefixes(chart);
      for (const Member& member : chart.batch.members) {
        for (std::size_t j = 0; j < member.rows; ++j) {
          const double before = j > 0 ? logs[member.first_row + j - 1] : log_start;
          rows[member.table_row + j] =
              before > -kInfinity ? std::min(logs[member.first_row + j] - before, 0.0) : -kInfinity;
        }
      }
      return chart.doubts.download();
    });
  }

  Order next_token(const Sentences& sentences, Order order, bool logs, double* table,
                   bool on_device) const override {
    const std::size_t columns = std::size_t{model_.words} + 1;
    const double log_mass = model_.global ? 0 : tables_.descents().total.log();
    const Needs needs{.prefixes = true, .row_bytes = on_device ? 0 : 8.0 * columns};
    return widening(sentences, std::move(order), needs, [&](auto& chart) {
      const CardBatch& batch = chart.batch;
      const Array<double> own(on_device ? 0 : batch.rows * columns);
      walk(chart);
      write_rows(chart, log_mass, logs, on_device ? table : own.data(), on_device);
      const std::size_t first = batch.members[0].table_row;
      const auto in_place = [&](const Member& member) {
        return member.table_row == first + member.first_row;
      };
      if (on_device || std::ranges::all_of(batch.members, in_place)) {
        copy(own.data(), own.size(), table + first * columns);
      } else {
        scatter(batch, own.download(), columns, table);
      }
      return chart.doubts.download();
    });
  }

  Order add_counts(const Sentences& sentences, Order order, Counts& counts) const override {
    const auto job = [&](auto& chart, const Buffer<double>& totals, Doubts& doubts) {
      Doubts wanted(totals.size());
      for (std::size_t i = 0; i < totals.size(); ++i) wanted[i] = !doubts[i] && totals[i] > -kInfinity;
      if (std::ranges::count(wanted, 1) == 0) return;
      const Buffer<double> found = expected_counts(chart, wanted);
      if (found.empty()) {
        std::ranges::fill(doubts, 1);
        return;
      }
      for (std::size_t i = 0; i < counts.rules.size(); ++i) counts.rules[i] += found[i];
      for (std::size_t a = 0; a < model_.symbols; ++a) counts.root[a] += found[counts.rules.size() + a];
      for (std::size_t i = 0; i < totals.size(); ++i) {
        if (wanted[i]) counts.log_prob[chart.batch.members[i].sentence] = totals[i];
      }
    };
    return with_totals<false>(sentences, std::move(order), {.outside = true}, job);
  }

  DeviceArray allocate(std::size_t size) const override {
    const OnCard on(card_);
    require_room(8.0 * size, Pool::current().available(), "the result");
    const auto array = std::make_shared<Array<double>>(size);
    wait();
    // Whoever borrowed the array may have left work on it in a stream of their own.
    const auto release = [array, card = card_](double*) {
      const OnCard on(card);
      cudaDeviceSynchronize();
    };
    return {std::shared_ptr<double>(array->data(), release), size, card_};
  }

  void upload(std::span<const double> values, double* place) const override {
    const OnCard on(card_);
    copy(values.data(), values.size(), place);
    wait();
  }

 private:
  static void require_room(double bytes, double available, const std::string& what) {
    require(bytes <= available, what, " needs ", std::ceil(bytes / 1e6), " MB on the GPU, which has ",
            std::floor(available / 1e6), " MB free");
  }

  static void scatter(const CardBatch& batch, const Buffer<double>& rows, std::size_t columns,
                      double* table) {
    for (const Member& member : batch.members) {
      std::copy_n(&rows[member.first_row * columns], member.rows * columns,
                  table + member.table_row * columns);
    }
  }

  template <class T>
  const CardTables<T>& card_tables() const {
    return *std::get<Lazy<std::unique_ptr<CardTables<T>>>>(card_tables_).get([&] {
      return std::make_unique<CardTables<T>>(tables_);
    });
  }

  // Fills the chart of each batch in precision T and calls job(chart), which returns the doubts.
  template <class T, class Job>
  Order run(const Sentences& sentences, const Order& order, const Needs& needs, bool upper,
            const Job& job) const {
    if (order.empty() || !tables_.dense<T>().usable) return order;
    const OnCard on(card_);
    const CardTables<T>& tables = card_tables<T>();
    for (std::size_t layer = 0; layer < model_.layers; ++layer) {
      tables.rules(layer, false);
      if (needs.prefixes) tables.rules(layer, true);
      if (needs.outside) tables.square(layer);
    }
    if (needs.prefixes) tables.emission();

    const bool balanced = model_.shape == Shape::balanced;
    const double vector = sizeof(T) * tables.width + 4.0,
                 copies = 1 + (needs.outside || (needs.prefixes && balanced));
    const auto bytes = [&](std::size_t i, std::size_t longest) {
      const std::size_t length =
          balanced ? std::min(sentences.length(longest), model_.length) : sentences.length(i);
      const double rows = first_row(sentences, i + 1) - first_row(sentences, i);
      return Plan::slots_for(model_, length) * vector * copies + (length + rows) * (vector + 64) +
             rows * needs.row_bytes;
    };
    // Half of the pool is for the chart and a quarter for pairs. One long sentence may take more.
    const double fixed =
        needs.outside ? 8 * (std::pow(tables.width, 3) + model_.log_weights.size()) + 4e7 : 0;
    const double available = Pool::current().available() - fixed;
    const double budget = std::min<double>(Pool::current().kept, available * 0.7) / 2;
    require_room(bytes(order[0], order[0]) * 1.2 + fixed, available + fixed,
                 message("a sentence of ", sentences.length(order[0]), " words"));

    double work = 0;
    for (const std::size_t i : order) work += Effort::of(model_, sentences.length(i));
    Pace pace(model_, work * (1 + Effort::kOutside * needs.outside), kSpeed * sizeof(float) / sizeof(T));
    Order doubted;
    for (std::size_t first = 0, last = 0; first < order.size(); first = last) {
      double size = bytes(order[first], order[first]);
      for (++last; last < order.size() && size + bytes(order[last], order[first]) <= budget; ++last) {
        size += bytes(order[last], order[first]);
      }
      const CardBatch batch(model_, sentences, std::span(order).subspan(first, last - first));
      const double pair_bytes = std::min(budget, available - size) / 2;
      CardChart<T> chart(tables, batch, needs.prefixes ? due_slots(batch) : 0, upper, pair_bytes, pace);
      const Doubts doubts = job(chart);
      for (std::size_t i = first; i < last; ++i) {
        if (doubts[i - first]) doubted.push_back(order[i]);
      }
      poll_interrupt();
    }
    return doubted;
  }

  template <bool Single = true, class Job>
  Order widening(const Sentences& sentences, Order order, const Needs& needs, const Job& job) const {
    // Split floats keep the promise, but only about five digits of a count. The smallest grammars would gain
    // little from them.
    if constexpr (Single) {
      if (model_.symbols > kSide) order = run<float>(sentences, order, needs, false, job);
    }
    return run<double>(sentences, order, needs, false, job);
  }

  // Calls job(chart, log totals, doubts). Underflow only lowers a weight, so a sentence that double leaves in
  // doubt was right after all if an upper bound agrees. That keeps grammars with missing rules on the card.
  template <bool Single, class Job>
  Order with_totals(const Sentences& sentences, Order order, const Needs& needs, const Job& job) const {
    std::map<std::size_t, double> bounds;
    const auto lower = [&](auto& chart) {
      const Buffer<double> totals = log_totals(chart);
      Doubts doubts = chart.doubts.download();
      for (std::size_t i = 0; i < totals.size() && !bounds.empty(); ++i) {
        const double gap = bounds.at(chart.batch.members[i].sentence) - totals[i];
        doubts[i] = !(std::isfinite(gap) && gap <= 1e-10 + 1e-15 * std::abs(totals[i]));
      }
      job(chart, totals, doubts);
      return doubts;
    };
    order = widening<Single>(sentences, std::move(order), needs, lower);
    run<double>(sentences, order, {}, true, [&](auto& chart) {
      const Buffer<double> totals = log_totals(chart);
      const Doubts doubts = chart.doubts.download();
      for (std::size_t i = 0; i < totals.size(); ++i) {
        bounds[chart.batch.members[i].sentence] = doubts[i] ? kInfinity : totals[i];
      }
      return doubts;
    });
    return run<double>(sentences, order, needs, false, lower);
  }

  const Tables& tables_;
  const Model& model_;
  const int card_;
  std::tuple<Lazy<std::unique_ptr<CardTables<float>>>, Lazy<std::unique_ptr<CardTables<double>>>>
      card_tables_;
};

}  // namespace
}  // namespace cuda

int cuda_card(int card) {
  int count = 0, major = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  require(status != cudaErrorInsufficientDriver, "there is no NVIDIA driver for CUDA ", CUDART_VERSION / 1000,
          " on this machine");
  require(status != cudaErrorInitializationError,
          "CUDA cannot start in a process that was forked after using it: spawn the process");
  require(status == cudaSuccess, "there is no GPU that CUDA can use: ", cudaGetErrorString(status));
  if (card < 0) card = cuda::current_card();
  require(card < count, "there is no cuda:", card, ", as this machine has ", count,
          count == 1 ? " GPU" : " GPUs");
  cuda::check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, card));
  require(major >= 8, "cuda:", card, " is too old: randlang needs compute capability 8.0 (Ampere) or later");
  return card;
}

std::unique_ptr<Backend> make_cuda_backend(const Tables& tables, int card) {
  return std::make_unique<cuda::CudaBackend>(tables, card);
}

}  // namespace randlang::inference
