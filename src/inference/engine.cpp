#include "inference/engine.hpp"

#include <charconv>
#include <thread>

#include "inference/evidence/fixed_tree.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

constexpr std::size_t kWindow = 1 << 16;  // sentences that are sorted by length together
constexpr double kBatchSlots = 4096, kLeastBatchSlots = 1024;
constexpr std::size_t kKeptBytes = 32 << 20;

bool has_trees(const Model& model, std::size_t length) {
  if (model.limits) return has_length(*model.limits, length);
  return length > 0 && (model.length == 0 || length == model.length);
}

// Refuses bad words and charts past memory before any work is done.
void check(const Model& model, const Sentences& sentences, const Pass& pass) {
  require((model.shape == Shape::given) == !sentences.shapes.empty() || sentences.size() == 0,
          "trees must be given to a scorer made for them, and to no other");
  std::size_t longest = 0;
  Buffer<Symbol> words;
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    if (i % 4096 == 4095) poll_interrupt();
    const std::size_t length = sentences.length(i);
    words.resize(length);
    sentences.read(i, model.words, words);
    if (pass.prefixes || has_trees(model, length)) longest = std::max(longest, length);
  }
  const double slots = Plan::slots_for(model, longest);
  if (slots < kBatchSlots) return;
  const double vector = model.list ? 8 : 4.0 * std::max<Symbol>(model.symbols, 16);
  require_memory(slots * (24 + vector * (1 + pass.mode.outside)),
                 message("a sentence of ", longest, " words"));
  require(slots < 0x1p31, "a sentence of ", longest, " words is past the limit of the chart");
}

double work_of(const Model& model, const Pass& pass, std::size_t length) {
  if (!pass.prefixes && !has_trees(model, length)) return 0;
  return Effort::of(model, length) * (1 + Effort::kOutside * pass.mode.outside);
}

// The work on the window that starts at sentence `first`. One sentence runs on one thread, so the longest may
// set the pace; the window then counts as if all threads were on it.
struct Load {
  Load(const Model& model, std::span<const std::int64_t> offsets, std::size_t limit, const Pass& pass,
       std::size_t first) {
    const std::size_t end = std::min(first + kWindow, offsets.size() - 1);
    double longest = 0;
    for (std::size_t i = first; i < end; ++i) {
      const double one = work_of(model, pass, std::min<std::size_t>(offsets[i + 1] - offsets[i], limit));
      work += one;
      longest = std::max(longest, one);
    }
    paced = !pass.offload && longest * pass.threads > work;
    if (paced) work = longest * pass.threads;
  }

  double work = 0;
  bool paced;
};

// The sentences that need a chart, in the window that starts at sentence `first`.
Order longest_first(const Model& model, const Sentences& sentences, const Pass& pass, std::size_t first) {
  Order order;
  for (std::size_t i = first; i < std::min(first + kWindow, sentences.size()); ++i) {
    if (pass.prefixes || has_trees(model, sentences.length(i))) order.push_back(i);
  }
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return sentences.length(i); });
  return order;
}

// The processor's batches of one window.
class Batches {
 public:
  Batches(const Model& model, const Sentences& sentences, const Pass& pass, Order order)
      : order_(std::move(order)) {
    double all_slots = 0;
    for (const std::size_t i : order_) all_slots += Plan::slots_for(model, sentences.length(i));
    // Rules too large for the cache are read once for each level, so their levels must be long.
    double most = model.symbols > 64 && !model.list ? 4 * kBatchSlots : kBatchSlots;
    // Counts are summed batch by batch, so their batches must not depend on the number of threads.
    if (!pass.mode.counts && pass.threads > 1) {
      most = std::clamp(all_slots / (4 * pass.threads), kLeastBatchSlots, most);
    }
    double slots = kInfinity;
    for (std::size_t i = 0; i < order_.size(); ++i) {
      if (slots >= most) {
        starts_.push_back(i);
        slots = 0;
      }
      slots += Plan::slots_for(model, sentences.length(order_[i])) + 1;
    }
    starts_.push_back(order_.size());
  }

  std::size_t size() const { return starts_.size() - 1; }
  std::vector<std::size_t> operator[](std::size_t i) const {
    return {order_.data() + starts_[i], order_.data() + starts_[i + 1]};
  }

 private:
  std::vector<std::size_t> order_, starts_;
};

}  // namespace

// One thread's charts, and the ladder from the fastest form to the widest.
class Scorer::Engine::Worker {
 public:
  explicit Worker(const Tables& tables) : tables_(tables), model_(tables.model) {}

  void run(const Sentences& sentences, std::vector<std::size_t> batch, const Pass& pass,
           const std::function<void(const Batch&)>& job, const std::function<void()>& wait_for_turn,
           Effort& effort) {
    effort_ = &effort;
    for (const Form form : {Form::dense_single, Form::dense_double, Form::sparse_wide}) {
      if (batch.empty() || form < pass.first || !usable(form)) continue;
      // Where only range is lacking, the next form costs no more than a second pass in this one.
      const bool bound = !pass.every_entry && form != Form::sparse_wide &&
                         (form == Form::dense_double || tables_.dense<float>().has_missing_rules);
      const bool job_bounds = pass.prefixes && form == Form::dense_double;
      Chart& chart = inside(lower_, form, sentences, batch, pass, !bound && !job_bounds);
      if (bound) clear_doubts(chart, form, sentences, pass);
      std::function<Batch()> bounded;
      if (job_bounds) {
        bounded = [&]() -> Batch {
          return {inside_upper(form, sentences, batch, pass),
                  upper_.plan,
                  upper_.totals,
                  effort,
                  wait_for_turn,
                  bounded};
        };
      }
      job({chart, lower_.plan, lower_.totals, effort, wait_for_turn, bounded});
      effort.settle();
      if (form != Form::sparse_wide) batch = doubted(chart);
    }
  }

  std::size_t bytes() const {
    std::size_t sum = 0;
    for (const Space* space : {&lower_, &upper_}) {
      for (const auto& chart : space->charts) sum += chart ? chart->bytes() : 0;
    }
    return sum;
  }

 private:
  struct Space {
    Plan plan;
    std::array<std::unique_ptr<Chart>, 3> charts;
    std::vector<Wide> totals;
  };

  bool usable(Form form) const {
    if (form == Form::sparse_wide) return true;
    if (model_.list) return false;
    return form == Form::dense_single ? tables_.dense<float>().usable : tables_.dense<double>().usable;
  }

  std::vector<std::size_t> doubted(const Chart& chart) const {
    std::vector<std::size_t> sentences;
    for (std::size_t owner = 0; owner < chart.doubts.size(); ++owner) {
      if (chart.doubts[owner]) sentences.push_back(lower_.plan.members()[owner].sentence);
    }
    return sentences;
  }

  Chart& chart_for(Space& space, Form form) const {
    auto& chart = space.charts[static_cast<int>(form)];
    for (auto& other : space.charts) {
      if (&other != &chart && other && other->bytes() > kKeptBytes) other.reset();
    }
    if (chart) return *chart;
    chart = form == Form::sparse_wide
                ? make_sparse_chart(tables_)
                : std::unique_ptr<Chart>(RANDLANG_DISPATCH(new_dense_chart)(tables_, form));
    return *chart;
  }

  // With `may_quit`, it stops once every sentence is in doubt.
  Chart& inside(Space& space, Form form, const Sentences& sentences, std::span<const std::size_t> batch,
                const Pass& pass, bool may_quit) const {
    Plan& plan = space.plan;
    plan.build(model_, sentences, batch, pass.masked);
    const std::size_t due =
        model_.shape == Shape::any ? plan.levels()[0].size() + batch.size() : plan.slots();
    Chart& chart = chart_for(space, form);
    chart.reset(plan.slots() + (pass.prefixes ? due : 0), batch.size(), pass.mode);
    space.totals.assign(batch.size(), {});
    effort_->expect(plan, form, pass.mode.outside);
    for (std::size_t level = 0; level < plan.levels().size(); ++level) {
      level == 0 && pass.leaves ? pass.leaves(plan, chart) : chart.fill(plan.levels()[level]);
      effort_->spend(plan.levels()[level]);
      if (may_quit && std::ranges::find(chart.doubts, 0) == chart.doubts.end()) return chart;
    }
    for (std::size_t owner = 0; owner < batch.size(); ++owner) {
      if (const Cell* top = plan.members()[owner].top) space.totals[owner] = chart.total(*top);
    }
    return chart;
  }

  Chart& inside_upper(Form form, const Sentences& sentences, std::span<const std::size_t> batch, Pass pass) {
    pass.mode = {.semiring = pass.mode.semiring, .upper = true};
    return inside(upper_, form, sentences, batch, pass, false);
  }

  // Underflow only lowers a weight. Where an upper bound agrees, the weight was right after all.
  void clear_doubts(Chart& chart, Form form, const Sentences& sentences, const Pass& pass) {
    const std::vector<std::size_t> batch = doubted(chart);
    if (batch.empty()) return;
    inside_upper(form, sentences, batch, pass);
    const Wide slack(form == Form::dense_single ? 1 + 1e-5 : 1 + 1e-10);
    for (std::size_t owner = 0, next = 0; owner < chart.doubts.size(); ++owner) {
      if (!chart.doubts[owner]) continue;
      const Wide low = lower_.totals[owner], high = upper_.totals[next++];
      chart.doubts[owner] = !(high < low * slack && low < high * slack);
    }
  }

  const Tables& tables_;
  const Model& model_;
  Space lower_, upper_;
  Effort* effort_ = nullptr;  // of the batch in hand
};

Scorer::Engine::Engine(Model model) : tables(std::move(model)) {}
Scorer::Engine::~Engine() = default;

std::unique_ptr<Scorer::Engine::Worker> Scorer::Engine::borrow() {
  const std::lock_guard lock(lending_);
  if (idle_.empty()) return std::make_unique<Worker>(tables);
  auto worker = std::move(idle_.back());
  idle_.pop_back();
  return worker;
}

void Scorer::Engine::give_back(std::unique_ptr<Worker> worker) {
  if (!worker || worker->bytes() > kKeptBytes) return;
  const std::lock_guard lock(lending_);
  idle_.push_back(std::move(worker));
}

const Backend& Scorer::Engine::cuda_backend(int card) {
  const std::lock_guard lock(lending_);
  auto& backend = backends_[card];
  if (!backend) backend = make_cuda_backend(tables, card);
  return *backend;
}

double Scorer::Engine::work(std::span<const std::int64_t> offsets, const Pass& given,
                            std::size_t limit) const {
  Pass pass = given;
  pass.threads = offsets.size() > 2 ? thread_count(pass.threads) : 1;
  double sum = 0;
  for (std::size_t first = 0; first + 1 < offsets.size(); first += kWindow) {
    sum += Load(model, offsets, limit, pass, first).work;
  }
  return sum;
}

void Scorer::Engine::run(const Sentences& sentences, const Pass& given,
                         const std::function<void(const Batch&)>& job) {
  Pass pass = given;
  pass.threads = sentences.size() > 1 ? thread_count(pass.threads) : 1;
  check(model, sentences, pass);
  Meter* const meter = Meter::current();
  if (meter) meter->plan(work(sentences.offsets, pass, sentences.limit));
  std::vector<std::unique_ptr<Worker>> workers(pass.threads);
  for (std::size_t first = 0; first < sentences.size(); first += kWindow) {
    const Load load(model, sentences.offsets, sentences.limit, pass, first);
    Order order = longest_first(model, sentences, pass, first);
    if (pass.offload) {
      if (meter) meter->begin(load.work);
      order = pass.offload(std::move(order));
    }
    const Batches batches(model, sentences, pass, std::move(order));
    std::atomic<std::size_t> turn = 0;
    parallel_for(batches.size(), pass.threads, [&](std::size_t task, int thread) {
      const std::function<void()> wait_for_turn = [&] {
        for (int tries = 0; turn != task; ++tries) {
          poll_interrupt();
          tries < 1000 ? std::this_thread::yield()
                       : std::this_thread::sleep_for(std::chrono::microseconds(100));
        }
      };
      if (!workers[thread]) workers[thread] = borrow();
      std::vector<std::size_t> batch = batches[task];
      double planned = 0;
      for (const std::size_t i : batch)
        planned += pass.offload ? 0 : work_of(model, pass, sentences.length(i));
      Effort effort(model, meter, planned, !load.paced ? 1 : task == 0 ? load.work / planned : 0);
      workers[thread]->run(sentences, std::move(batch), pass, job, wait_for_turn, effort);
      if (!pass.mode.counts) return;
      wait_for_turn();
      ++turn;
    });
  }
  for (auto& worker : workers) give_back(std::move(worker));
}

void Scorer::Engine::normalise(const Sentences& sentences, std::span<double> logs, std::size_t each,
                               int threads) {
  std::vector<double> sums(model.global && model.shape == Shape::given ? sentences.size() : 0);
  if (!sums.empty()) {
    run(sentences, {.threads = threads, .masked = true}, [&](const Batch& batch) {
      batch.each_trusted(
          [&](const auto& member, auto owner) { sums[member.sentence] = batch.totals[owner].log(); });
    });
  }
  const double common = model.global && model.shape == Shape::balanced ? tables.descents().total.log() : 0;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    const double sum = sums.empty() ? common : sums[i / each];
    require(sum > -kInfinity, "the tree of sentence ", i / each, " has no derivation of positive weight");
    logs[i] = std::min(logs[i] - sum + model.log_shape, 0.0);
  }
}

Buffer<double> initial_logs(const Model& model, const Sentences& sentences) {
  Buffer<double> logs(sentences.size());
  for (std::size_t i = 0; i < logs.size(); ++i)
    logs[i] = sentences.length(i) == 0 ? model.empty.log() : -kInfinity;
  return logs;
}

Scorer::Scorer(const Language& language, bool given_trees)
    : engine_(std::make_shared<Engine>(Model(language, given_trees))) {}
Scorer::Scorer(const RuleLanguage& language) : engine_(std::make_shared<Engine>(Model(language))) {
  engine_->fixed_tree = FixedTree::of(language);
}

Scorer Scorer::on(std::string_view device) const {
  Scorer copy = *this;
  copy.backend_ = nullptr;
  if (device == "cpu") return copy;
  int number = -1;
  const char* const end = device.data() + device.size();
  require(device == "cuda" || (device.starts_with("cuda:") &&
                               std::from_chars(device.data() + 5, end, number).ptr == end && number >= 0),
          "device must be cpu, cuda, or cuda:K for card K, not '", device, "'");
  require(engine_->model.shape != Shape::given, "given trees are scored on the processor alone");
  require(dense(),
          "this list of rules is too sparse for a GPU, which has only the dense chart: use the processor");
  copy.backend_ = &engine_->cuda_backend(cuda_card(number));
  return copy;
}

const Backend& Scorer::card() const {
  require(backend_ != nullptr, "results can stay on a device only if that is a GPU");
  return *backend_;
}

DeviceArray Scorer::to_device(std::span<const double> values) const {
  DeviceArray array = card().allocate(values.size());
  card().upload(values, array.data.get());
  return array;
}

Symbol Scorer::symbols() const {
  const Model& model = engine_->model;
  return model.own_list() ? model.own_list()->symbols() : model.symbols;
}
bool Scorer::dense() const { return !engine_->model.list; }
Symbol Scorer::words() const { return engine_->model.words; }

double Scorer::work(std::span<const std::int64_t> offsets, int threads) const {
  if (engine_->fixed_tree && !backend_) return engine_->fixed_tree->work(offsets);
  return engine_->work(offsets, {.threads = threads});
}

Buffer<double> Scorer::log_prob(const Sentences& sentences, int threads) const {
  if (engine_->fixed_tree && !backend_) return engine_->fixed_tree->log_prob(sentences, threads);
  Buffer<double> logs = initial_logs(engine_->model, sentences);
  Pass pass{.threads = threads};
  if (backend_)
    pass.offload = [&](Order order) { return backend_->log_weights(sentences, std::move(order), logs); };
  engine_->run(sentences, pass, [&](const Batch& batch) {
    batch.each_trusted(
        [&](const auto& member, auto owner) { logs[member.sentence] = batch.totals[owner].log(); });
  });
  engine_->normalise(sentences, logs, 1, threads);
  return logs;
}

}  // namespace randlang::inference
