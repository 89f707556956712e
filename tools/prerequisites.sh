#!/bin/sh
# Says what to install if the Python named by $1, or the C++ compiler, cannot build randlang.
missing() {
  echo "randlang needs $1." >&2
  echo "  Debian or Ubuntu: apt install $2    Fedora: dnf install $3" >&2
  exit 1
}
python=$1
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null ||
  missing "Python 3.11 or later (name yours with make PYTHON=...)" python3 python3
"$python" -c 'import ensurepip, venv' 2>/dev/null || missing "Python's venv module" python3-venv python3-pip
[ -f "$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" ] ||
  missing "Python's headers" python3-dev python3-devel
echo '#include <span>
std::span<int> s;' | ${CXX:-c++} -std=c++20 -fsyntax-only -x c++ - 2>/dev/null ||
  missing "a C++20 compiler, GCC 12 or Clang 16 or later (name yours in CXX)" g++ gcc-c++
