#include "randlang/numeric/limits.hpp"

#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/memory.hpp"

namespace randlang {
namespace {

struct MockSystem {
  ~MockSystem() { std::filesystem::remove_all(root); }

  void write(const std::string& name, const char* text) const {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }

  const std::filesystem::path root =
      std::filesystem::temp_directory_path() / message("randlang-cgroups-", getpid());
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(limits, MockSystem)

BOOST_AUTO_TEST_CASE(unified_cgroups) {
  write("proc/self/cgroup", "0::/job/step:1\n");
  write("sys/fs/cgroup/job/step:1/memory.max", "max\n");
  write("sys/fs/cgroup/job/step:1/cpu.max", "max 100000\n");
  BOOST_TEST(std::isinf(cgroup_memory(root)));
  BOOST_TEST(std::isinf(cgroup_cores(root)));
  write("sys/fs/cgroup/job/memory.max", "1000\n");
  write("sys/fs/cgroup/job/memory.stat", "anon 100\nfile 700\nshmem 300\nshmem_thp 0\n");
  write("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  BOOST_TEST(cgroup_memory(root) == 600);
  BOOST_TEST(cgroup_cores(root) == 2.5);
  write("sys/fs/cgroup/job/step:1/cpu.max", "25000 50000\n");
  BOOST_TEST(cgroup_cores(root) == 0.5);
}

BOOST_AUTO_TEST_CASE(cgroups_of_version_1_in_a_container) {
  write("proc/self/cgroup", "9:cpuset:/other\n5:memory:/docker/a\n4:cpu,cpuacct:/docker/a\n0::/\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000\n");
  write("sys/fs/cgroup/memory/memory.stat", "shmem 1\ntotal_cache 700\ntotal_rss 100\ntotal_shmem 300\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  BOOST_TEST(cgroup_memory(root) == 600);
  BOOST_TEST(std::isinf(cgroup_cores(root)));
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "300000\n");
  BOOST_TEST(cgroup_cores(root) == 3);
}

BOOST_AUTO_TEST_CASE(a_stated_limit_less_what_is_resident) {
  limit_memory(1);
  const double none = available_memory();
  limit_memory(0);
  BOOST_TEST(none == 0);
  BOOST_TEST(available_memory() > 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace randlang
