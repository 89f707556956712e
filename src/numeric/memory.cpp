#include "randlang/numeric/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

#include "randlang/numeric/error.hpp"

namespace randlang {
namespace {

constexpr std::size_t kHugePage = std::size_t{1} << 21;
// Asking the system costs about 50 µs, so smaller requests go unchecked.
constexpr std::size_t kChecked = std::size_t{1} << 25;

// The number after the word `label` in a file of the kernel, or the file's first number.
std::optional<double> read_number(const std::filesystem::path& path, const std::string& label = "") {
  std::ifstream file(path);
  for (std::string word; word != label && file >> word;) {
  }
  double number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

// What the limits of this process's cgroup and of its ancestors leave. Page cache counts as free.
double cgroup_room() {
  double room = HUGE_VAL;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path mount = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    auto group = std::filesystem::path(line.substr(line.find(":/") + 1)).relative_path();
    for (;; group = group.parent_path()) {
      const auto limit = read_number(mount / group / (unified ? "memory.max" : "memory.limit_in_bytes"));
      if (limit && *limit < 0x1p60) {
        const auto used = read_number(mount / group / "memory.stat", unified ? "anon" : "total_rss");
        room = std::min(room, *limit - used.value_or(0));
      }
      if (group.empty()) break;
    }
  }
  return room;
}

double rlimit_room(decltype(RLIMIT_AS) resource, const std::string& used) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return HUGE_VAL;
  return static_cast<double>(limit.rlim_cur) - 1024 * read_number("/proc/self/status", used).value_or(0);
}

std::string gigabytes(double bytes) {
  std::ostringstream text;
  text.precision(3);
  text << bytes / 1e9 << " GB";
  return text.str();
}

std::align_val_t alignment(std::size_t bytes) {
  return std::align_val_t{bytes >= kHugePage ? kHugePage : 64};
}

}  // namespace

double available_memory() {
  const auto free = read_number("/proc/meminfo", "MemAvailable:");
  const double machine = free ? 1024 * *free : static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  return std::max(0.0, std::min({machine, cgroup_room(), rlimit_room(RLIMIT_AS, "VmSize:"),
                                 rlimit_room(RLIMIT_DATA, "VmData:")}));
}

void require_memory(double bytes, std::string_view what) {
  if (bytes < kChecked) return;
  // A tenth is kept back for the small allocations that follow a large one.
  const double room = 0.9 * available_memory();
  if (!(bytes <= room)) {
    refuse(what, " needs ", gigabytes(bytes), " of memory, but only ", gigabytes(room), " is available");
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
