#pragma once

#include <string>

namespace randlang {

/// States a limit on this process's resident memory that the system does not know of, such as that of a Dask
/// worker. available_memory() obeys it. 0 lifts it.
void limit_memory(double bytes);

/// What this process's cgroup and its ancestors leave, in either version; +∞ without a limit.
/// `root` is the folder that holds proc/ and sys/.
double cgroup_memory(const std::string& root = "/");
/// The cores' worth of processor time, likewise.
double cgroup_cores(const std::string& root = "/");

}  // namespace randlang
