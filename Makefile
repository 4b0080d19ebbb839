# Each target sets up what it needs. For example: make test JOBS=4 CMAKE_FLAGS=-DWARPKEY_CUDA=OFF
BUILD ?= build
VENV ?= .venv
PYTHON ?= python3
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=
CLANG ?= clang++-22
CLANG_FORMAT ?= clang-format-22
CLANG_TIDY ?= clang-tidy-22

bin := $(abspath $(VENV))/bin
python := PYTHONPATH=$(abspath $(BUILD))/python $(bin)/python
configure := cmake -S . -B $(BUILD) --log-level=WARNING -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
  -DWARPKEY_PYTHON=ON -DPython_EXECUTABLE=$(bin)/python -DWARPKEY_ARCHITECTURES_WITHOUT_GPU=90-real
compile := cmake --build $(BUILD) --parallel $(JOBS)
# Clang would take the system's standard library, which may be older than that of $(CXX).
gcc_library = --gcc-install-dir=$(dir $(shell $(CXX) -print-libgcc-file-name))
MAKEFLAGS += --no-print-directory

.PHONY: demo test test-memory test-races test-packages wheel bench lint lint-python lint-format lint-cpp lint-cuda configure test-libraries \
  lint-configure tools
.NOTPARALLEL:

demo: $(VENV)/.demo
	$(configure) $(CMAKE_FLAGS)
	$(compile) --target warpkey_python
	$(python) examples/flights.py

test: $(VENV)/.test configure
	$(compile)
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error
	$(python) -m pytest

# Compiling many files as one takes a third of the time.
unity := -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0

# $(call sanitized,FOLDER,SANITIZERS,TEST FILES) builds the CPU tests. Optimising them would take longer than it saves.
sanitized = cmake -S . -B $(1) --log-level=WARNING -DWARPKEY_CUDA=OFF -DWARPKEY_TESTS=ON -DCMAKE_BUILD_TYPE=Debug \
  -DCMAKE_CXX_COMPILER=$(CLANG) -DCMAKE_CXX_FLAGS=$(gcc_library) $(unity) -DWARPKEY_TEST_FILES='$(3)' \
  -DCMAKE_CXX_FLAGS_DEBUG='-fsanitize=$(2) -fno-sanitize-recover=all' \
  && cmake --build $(1) --parallel $(JOBS) --target warpkey_tests

# Put before a test program, it runs one share of the tests on each core.
sharded = seq 0 $$(($(JOBS) - 1)) | xargs -P $(JOBS) -I {} env GTEST_TOTAL_SHARDS=$(JOBS) GTEST_SHARD_INDEX={} \
  GTEST_BRIEF=1 OMP_WAIT_POLICY=passive

# All but the slowest tests under AddressSanitizer and UndefinedBehaviorSanitizer.
test-memory: $(VENV)/.build test-libraries
	$(call sanitized,$(BUILD)-memory,address -fsanitize=undefined,*)
	$(sharded) WARPKEY_TEST_SEEDS=200 $(BUILD)-memory/tests/warpkey_tests \
	  --gtest_filter='-*cuda*:Large*:*.InStreamedOperators/*:Reproducible*/cpu_*:Unique*/cpu_*'

# The containers under ThreadSanitizer. It needs Clang, whose OpenMP runtime tells it about barriers.
test-races: $(VENV)/.build test-libraries
	$(call sanitized,$(BUILD)-races,thread,hash_*)
	$(sharded) TSAN_OPTIONS=ignore_noninstrumented_modules=1 \
	  OMP_TOOL_LIBRARIES=$$($(CLANG) -print-resource-dir)/../../libarcher.so \
	  $(BUILD)-races/tests/warpkey_tests --gtest_filter='*/cpu'

# Installs each kind of package outside the checkout, and runs a job on it. pip installs the last commit.
test-packages: $(VENV)/.test configure
	$(compile) --target warpkey
	PATH=$(bin):$$PATH CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) CMAKE_ARGS='$(unity)' tests/packages/run $(abspath $(BUILD))

# An sdist and a wheel for release, in dist. Other GPUs from sm_80 on run the nearest code, or compile the PTX of 90.
# No manylinux system has the C++ runtime of GCC 16. A module links even with symbols missing, so it is tried first.
wheel: $(VENV)/.release
	CUDAARCHS='80-real;90;100-real;120-real' LDFLAGS='-static-libstdc++ -static-libgcc' \
	  $(bin)/python -m build --outdir $(BUILD)/wheel -C cmake.define.WARPKEY_CUDA=ON
	$(bin)/pip install --quiet --upgrade --target $(BUILD)/wheel/tried $(BUILD)/wheel/*.whl
	PYTHONPATH=$(BUILD)/wheel/tried $(bin)/python -c 'import warpkey as wk; assert wk.unique([3, 1, 3]).tolist() == [1, 3]'
	PATH=$(bin):$$PATH auditwheel repair --wheel-dir dist $(BUILD)/wheel/*.whl
	mv $(BUILD)/wheel/*.tar.gz dist && rm -r $(BUILD)/wheel

bench: $(VENV)/.bench configure
	$(compile) --target warpkey_bench warpkey_python
	$(BUILD)/bench/warpkey_bench --benchmark_out=$(BUILD)/bench.json $(BENCH_FLAGS)
	$(python) bench/chart.py $(BUILD)/bench.json $(BUILD)/bench.svg
	$(python) bench/python_calls.py
	$(python) bench/python_arrays.py
	$(python) bench/python_unique.py
	$(python) bench/python_reproducible.py
	$(python) bench/db_benchmark.py
	$(python) bench/python_scale.py
	$(python) bench/dask_frames.py
	$(python) bench/cpu_peers.py

lint: lint-python lint-format lint-cpp lint-cuda

lint-python: $(VENV)/.lint
	$(bin)/ruff check
	$(bin)/ruff format --check
	$(bin)/mypy

sources = $(shell find include src python tests bench examples -name '*.[ch]pp' -o -name '*.cu' -o -name '*.cuh')

lint-format:
	$(CLANG_FORMAT) --dry-run --Werror $(sources)

# clang-tidy reads each target as one file, which includes all of its sources and headers. It cannot read nvcc's command
# lines, so .cu files get their flags here. Nor can it read the headers that g++ precompiles.
lint_build := $(BUILD)-lint
compiled = sed -n 's|^ *"file": "$(CURDIR)/\(.*$(1)\)",*$$|\1|p' $(lint_build)/compile_commands.json
tidy_each := xargs -r -P $(JOBS) -I {} $(CLANG_TIDY) --quiet {}
cuda_root = $(shell sed -sn 's|^set(CMAKE_CUDA_COMPILER_TOOLKIT_ROOT "\(.*\)")|\1|p' \
  $(lint_build)/CMakeFiles/*/CMakeCUDACompiler.cmake 2>/dev/null | tail -n 1)

lint-configure:
	$(MAKE) configure BUILD=$(lint_build) CMAKE_FLAGS='$(CMAKE_FLAGS) $(unity) -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON'

lint-cpp: lint-configure
	$(call compiled,\.c[px][px]) | grep -v -e /site-packages/ -e /nanobind- | $(tidy_each) -p $(lint_build) \
	  --extra-arg=$(gcc_library)

lint-cuda: lint-configure
	$(call compiled,\.cu) | $(tidy_each) -- -x cuda --cuda-host-only -nocudalib --cuda-path=$(cuda_root) \
	  -Wno-unknown-cuda-version -std=c++20 -DWARPKEY_WITH_CUDA \
	  -Iinclude -Isrc -isystem $(cuda_root)/include/cccl

configure: $(VENV)/.build test-libraries
	$(configure) -DWARPKEY_TESTS=ON -DWARPKEY_BENCH=ON -DWARPKEY_WERROR=ON $(CMAKE_FLAGS)

# What the tests and linters need, after which several of them may run at once.
tools: $(VENV)/.build $(VENV)/.test $(VENV)/.lint test-libraries

as_root = $(if $(filter 0,$(shell id -u)),,sudo)

test-libraries:
	@if $(CXX) -E -include gtest/gtest.h -include benchmark/benchmark.h -x c++ /dev/null >/dev/null 2>&1; then :; \
	elif command -v apt-get >/dev/null; then \
	  $(as_root) apt-get update && $(as_root) apt-get install -y libgtest-dev libbenchmark-dev; \
	elif command -v dnf >/dev/null; then $(as_root) dnf install -y gtest-devel google-benchmark-devel; \
	else false; fi || { echo "Install GoogleTest and Google Benchmark with your package manager, then retry." >&2; exit 1; }

# Dependency groups need pip 25.1.
$(VENV)/.pip:
	$(PYTHON) -m venv $(VENV)
	$(bin)/python -m pip install --quiet 'pip>=25.1'
	@touch $@

$(addprefix $(VENV)/.,build demo test bench lint release): $(VENV)/.%: pyproject.toml $(VENV)/.pip
	$(bin)/python -m pip install --quiet --group $*
	@touch $@
