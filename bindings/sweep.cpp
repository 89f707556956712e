#include "randlang/measure/sweep.hpp"

#include <nanobind/stl/map.h>

#include "common.hpp"

namespace randlang::python {
namespace {

// Plain Python objects, which a cluster's worker can send back.
nb::dict to_dict(TaskTable batch) {
  nb::dict numbers, curves, result;
  nb::list failures;
  for (auto& [name, column] : batch.numbers) numbers[name.c_str()] = to_numpy(std::move(column));
  for (auto& [name, column] : batch.curves) {
    curves[name.c_str()] = nb::make_tuple(to_numpy(std::move(column.ends)), to_numpy(std::move(column.x)),
                                          to_numpy(std::move(column.y)));
  }
  for (const auto& [job, replica, cause] : batch.failures)
    failures.append(nb::make_tuple(job, replica, cause));
  result["jobs"] = to_numpy(std::move(batch.jobs));
  result["replicas"] = to_numpy(std::move(batch.replicas));
  result["seeds"] = to_numpy(std::move(batch.seeds));
  result["numbers"] = numbers;
  result["curves"] = curves;
  result["failures"] = failures;
  result["seconds"] = batch.seconds;
  result["running"] = batch.running;
  return result;
}

// A Python function returns text to fail its own task. An exception that it raises stops them all.
nb::object unless_failed(nb::object result) {
  if (nb::isinstance<nb::str>(result)) throw std::runtime_error(nb::cast<std::string>(result));
  return result;
}

// draw(seed) gives a source, and None or a function of the sentences measured (or 0) and the threads.
Replica replica_from(nb::handle draw, std::uint64_t seed) {
  const Source* source = nullptr;
  nb::handle observe;
  const nb::handle pair = with_gil([&] {
    nb::object drawn = unless_failed(draw(seed));
    source = nb::cast<const Source*>(drawn[0]);
    observe = drawn[1];
    return drawn.release();
  });
  Replica replica{{source, [pair](const Source*) { with_gil([&] { pair.dec_ref(); }); }}, {}};
  if (observe.is_none()) return replica;
  replica.observe = [observe](Measurements& results, int threads) {
    auto& numbers = results.numbers;
    const auto sentences =
        static_cast<std::uint64_t>(numbers.contains("sentences") ? numbers["sentences"] : 0);
    numbers.merge(with_gil(
        [&] { return nb::cast<std::map<std::string, double>>(unless_failed(observe(sentences, threads))); }));
  };
  return replica;
}

// `ensemble` is a language, or a function for replica_from.
void make_job(Job* self, nb::handle ensemble, const Request& request, const Selection& selection,
              Method method, std::vector<std::string> curves, const Input<std::uint64_t>& replicas) {
  const auto numbers = as_span(replicas);
  const Draw draw = [ensemble](std::uint64_t seed) { return replica_from(ensemble, seed); };
  Job job{draw, request, selection, method, std::move(curves), {numbers.begin(), numbers.end()}};
  if (nb::isinstance<Language>(ensemble)) job.ensemble = nb::cast<const Language&>(ensemble);
  check_job(job);
  new (self) Job(std::move(job));
}

}  // namespace

void bind_sweep(nb::module_& m) {
  nb::enum_<Method>(m, "Method")
      .value("SAMPLED", Method::sampled)
      .value("EXACT", Method::exact)
      .value("FAST", Method::fast);
  nb::class_<Job>(m, "Job").def("__init__", &make_job, nb::keep_alive<1, 2>());
  m.def("run_jobs", [](const std::vector<Job>& jobs, const nb::callable& deliver, int threads, int at_once) {
    const auto hand_over = [&](TaskTable batch) { with_gil([&] { deliver(to_dict(std::move(batch))); }); };
    without_gil([&] { run_jobs(jobs, threads, hand_over, at_once); });
  });
}

}  // namespace randlang::python
