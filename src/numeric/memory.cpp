#include "randlang/numeric/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/limits.hpp"

namespace randlang {
namespace {

constexpr std::size_t kHugePage = std::size_t{1} << 21;
// Asking the system costs about 50 µs, so smaller requests go unchecked.
constexpr std::size_t kChecked = std::size_t{1} << 25;

std::atomic<double> stated_limit = 0;

// The number after the word `label` in a file of the kernel, or the file's first number.
std::optional<double> read_number(const std::filesystem::path& path, const std::string& label = "") {
  std::ifstream file(path);
  for (std::string word; word != label && file >> word;) {
  }
  double number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

// The least of limit(folder, unified) over this process's cgroups for a controller, and their ancestors.
template <class Limit>
double least_over_cgroups(const std::filesystem::path& root, const std::string& controller,
                          const Limit& limit) {
  double least = HUGE_VAL;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const bool unified = controllers.empty();
    if (!unified && message(',', controllers, ',').find(message(',', controller, ',')) == std::string::npos)
      continue;
    const auto mount = root / "sys/fs/cgroup" / (unified ? "" : controller);
    for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      least = std::min(least, limit(mount / group, unified));
      if (group.empty()) break;
    }
  }
  return least;
}

double stated_room() {
  const double limit = stated_limit;
  return limit > 0 ? limit - 1024 * read_number("/proc/self/status", "VmRSS:").value_or(0) : HUGE_VAL;
}

double rlimit_room(decltype(RLIMIT_AS) resource, const std::string& used) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return HUGE_VAL;
  return static_cast<double>(limit.rlim_cur) - 1024 * read_number("/proc/self/status", used).value_or(0);
}

std::string amount(double bytes) {
  std::ostringstream text;
  text.precision(3);
  const bool tera = bytes >= 999.5e9;
  text << bytes / (tera ? 1e12 : 1e9) << (tera ? " TB" : " GB");
  return text.str();
}

std::align_val_t alignment(std::size_t bytes) {
  return std::align_val_t{bytes >= kHugePage ? kHugePage : 64};
}

}  // namespace

void limit_memory(double bytes) {
  require(bytes >= 0, "a limit on memory must be at least 0, not ", bytes);
  stated_limit = bytes;
}

// Page cache counts as free, but for shared memory and tmpfs, which cannot be dropped.
double cgroup_memory(const std::string& root) {
  return least_over_cgroups(root, "memory", [](const std::filesystem::path& group, bool unified) {
    const auto limit = read_number(group / (unified ? "memory.max" : "memory.limit_in_bytes"));
    if (!limit || *limit >= 0x1p60) return HUGE_VAL;
    const auto used = [&](const char* kind) { return read_number(group / "memory.stat", kind).value_or(0); };
    return *limit - (unified ? used("anon") + used("shmem") : used("total_rss") + used("total_shmem"));
  });
}

double cgroup_cores(const std::string& root) {
  return least_over_cgroups(root, "cpu", [](const std::filesystem::path& group, bool unified) {
    double quota = 0, period = 0;  // "max" and −1 mean no quota
    if (unified) {
      std::ifstream(group / "cpu.max") >> quota >> period;
    } else {
      std::ifstream(group / "cpu.cfs_quota_us") >> quota;
      std::ifstream(group / "cpu.cfs_period_us") >> period;
    }
    return quota > 0 && period > 0 ? quota / period : HUGE_VAL;
  });
}

double available_memory() {
  const auto free = read_number("/proc/meminfo", "MemAvailable:");
  const double machine = free ? 1024 * *free : static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  return std::max(0.0, std::min({machine, cgroup_memory(), stated_room(), rlimit_room(RLIMIT_AS, "VmSize:"),
                                 rlimit_room(RLIMIT_DATA, "VmData:")}));
}

void require_memory(double bytes, std::string_view what) {
  if (bytes < kChecked) return;
  // A tenth is kept back for the small allocations that follow a large one.
  const double room = 0.9 * available_memory();
  if (!(bytes <= room)) {
    refuse(what, " needs ", amount(bytes), " of memory, but only ", amount(room), " is available");
  }
}

void* allocate(std::size_t bytes) {
  require_memory(static_cast<double>(bytes), "an array");
  void* memory = ::operator new(bytes, alignment(bytes));
#ifdef MADV_HUGEPAGE
  if (bytes >= kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

void deallocate(void* memory, std::size_t bytes) noexcept { ::operator delete(memory, alignment(bytes)); }

}  // namespace randlang
