#include "randlang/measure/sweep.hpp"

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
  return result;
}

}  // namespace

void bind_sweep(nb::module_& m) {
  nb::enum_<Method>(m, "Method")
      .value("SAMPLED", Method::sampled)
      .value("EXACT", Method::exact)
      .value("FAST", Method::fast);
  nb::class_<Job>(m, "Job").def(
      "__init__", [](Job* self, const Language& language, const Request& request, const Selection& selection,
                     Method method, std::vector<std::string> curves, const Input<std::uint64_t>& replicas) {
        const auto numbers = as_span(replicas);
        Job job{language, request, selection, method, std::move(curves), {numbers.begin(), numbers.end()}};
        check_job(job);
        new (self) Job(std::move(job));
      });
  m.def("run_jobs", [](const std::vector<Job>& jobs, int threads, const nb::callable& deliver) {
    const nb::gil_scoped_release release;
    run_jobs(jobs, threads, [&](TaskTable batch) {
      const nb::gil_scoped_acquire gil;
      deliver(to_dict(std::move(batch)));
    });
  });
}

}  // namespace randlang::python
