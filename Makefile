# Every target sets up what it needs, in .venv and build/.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
CPP_FILES = $(shell find include src bindings tests bench examples -name '*.[ch]pp' -o -name '*.cu' -o -name '*.cuh')
# With STRICT=ON a compiler warning is an error, and so is a skip for which the hardware gives no reason.
STRICT ?= OFF
PYTEST = $(if $(filter ON,$(STRICT)),ALLOWED_SKIPS='needs a GPU|processor lacks$(2)') $(1)/python -m pytest -n 2
WERROR = -C cmake.define.CMAKE_COMPILE_WARNING_AS_ERROR=$(STRICT)

.PHONY: demo test bench build lint format sanitize example lowest clean

demo: build
	$(BIN)/randlang simulate -N 40 -x 0.03 -T 1000 -y 0.1 --tokens 1e5 --grammars 20 --seed 1 --out out/N40
	$(BIN)/randlang simulate -N 1e6 -x 0.03 -T 1e6 -y 0.1 --tokens 1e6 --grammars 4 --seed 1 --out out/N1e6

test: build .venv/ready-test
	$(BIN)/cmake --build build/dev --target randlang_tests bench_core
	$(BIN)/ctest --test-dir build/dev --output-on-failure --parallel 2
	$(call PYTEST,$(BIN))

# One benchmark alone: make bench BENCH=sampling
BENCH ?= sampling theory global_measure measure inference large_grammars hierarchy evidence learning grammars text sweep interfaces
bench: build .venv/ready-bench
	$(BIN)/cmake --build build/dev --target bench_core
	@for name in $(BENCH); do echo "== $$name"; $(BIN)/python bench/$$name.py || exit; done

build: .venv/ready
	$(BIN)/python -m pip install --quiet --no-build-isolation --no-deps --editable . \
	  -C build-dir=build/dev -C cmake.define.RANDLANG_TESTS=ON $(WERROR)

lint: build .venv/ready-lint
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	cp build/dev/bindings/_core.pyi python/randlang/
	$(BIN)/mypy
	@$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	$(BIN)/python tools/tidy.py

format: build .venv/ready-lint
	$(BIN)/python -X utf8 tools/reference.py > docs/reference.md
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	@$(BIN)/clang-format -i $(CPP_FILES)

sanitize: sanitize-address,undefined sanitize-thread

sanitize-%: .venv/ready
	$(BIN)/cmake -S . -B build/$* -G Ninja -DRANDLANG_TESTS=ON -DRANDLANG_SANITIZE=$* --log-level=WARNING
	MAKEFLAGS= $(BIN)/cmake --build build/$*
	$(BIN)/ctest --test-dir build/$* --output-on-failure --parallel 2

# Installs the C++ library in build/prefix, and builds and runs a program against it.
example: build
	$(BIN)/cmake --install build/dev --prefix build/prefix > /dev/null
	$(BIN)/cmake -S examples/cpp -B build/example -G Ninja -DCMAKE_PREFIX_PATH=$(CURDIR)/build/prefix
	$(BIN)/cmake --build build/example
	build/example/entropy

# Installs as a user would, but with Clang, without CUDA and at the lowest versions allowed, and tests that.
CLANG ?= clang++
LONGEST = reproduce.py docs.py sweep_clusters.py
lowest: .venv/ready
	$(BIN)/python -m venv --clear build/lowest
	for use in build run; do $(BIN)/python tools/install.py lowest $$use > build/lowest/$$use.txt; done
	CXX=$(CLANG) PIP_CONSTRAINT=$(CURDIR)/build/lowest/build.txt PIP_BUILD_CONSTRAINT=$(CURDIR)/build/lowest/build.txt \
	  build/lowest/bin/pip install --quiet --constraint build/lowest/run.txt \
	  '.[test]' -C cmake.define.RANDLANG_CUDA=OFF $(WERROR)
	$(call PYTEST,build/lowest/bin,|could not import .torch) $(addprefix --ignore=tests/python/test_,$(LONGEST))

clean:
	rm -rf .venv build out

.venv/ready: pyproject.toml
	@sh tools/prerequisites.sh $(PYTHON)
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'pip>=23.1'
	$(BIN)/python tools/install.py build
	touch $@

# The packages of one extra of pyproject.toml.
.venv/ready-%: .venv/ready
	$(BIN)/python tools/install.py $*
	touch $@
