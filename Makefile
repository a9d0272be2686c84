# Everything is built in build/ and installed in .venv/.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALL := $(BIN)/pip install --quiet --no-build-isolation . -Cbuild-dir=build/release
export PATH := $(BIN):$(PATH)

.PHONY: demo install test-build test sanitize lint format benchmark clean

demo: install
	$(BIN)/overtone demo

$(BIN)/cmake: pyproject.toml
	tools/system-packages build $(PYTHON)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'pip>=25.1'
	$(BIN)/pip install --quiet --group build
	touch $@

install: $(BIN)/cmake
	@echo "Building overtone; the first build takes a few minutes."
	$(INSTALL) -Ccmake.define.OVERTONE_TESTS=OFF

test-build: $(BIN)/cmake
	tools/system-packages test
	$(BIN)/pip install --quiet --group test
	$(INSTALL) -Ccmake.define.OVERTONE_TESTS=ON -Ccmake.define.OVERTONE_WERROR=$(if $(CI),ON,OFF)

IN_TWO = seq 0 1 | xargs -P2 -I{} env GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX={}
TESTS = $(IN_TWO) build/release/lib/overtone_tests --gtest_brief=1
PYTEST = OPENBLAS_NUM_THREADS=1 OVERTONE_BUILD=$(CURDIR)/build/release $(BIN)/pytest --quiet --numprocesses=2
WGPU = $(CURDIR)/build/wgpu/lib/libwgpu_native.so
WEBGPU ?= $(CI)

$(WGPU):
	tools/system-packages webgpu
	tools/install-webgpu $(CURDIR)/build/wgpu

ifneq ($(WEBGPU),)
test: export OVERTONE_WGPU_LIBRARY = $(WGPU)
test: export OVERTONE_TEST_WEBGPU = 1
test: export NODEVICE_SELECT = 1
test: $(WGPU)
endif

test: test-build
	$(TESTS)
	$(PYTEST)
ifneq ($(WEBGPU),)
	export OVERTONE_WEBGPU_FLOAT64=paired; $(TESTS) --gtest_filter='*webgpu*'
	OVERTONE_WEBGPU_FLOAT64=paired $(PYTEST) -k 'webgpu and not whole_selection' tests/python/test_blas*.py tests/python/test_on_gpu.py
endif

sanitize: sanitize-address sanitize-thread

# OpenBLAS is not instrumented, so it must not start threads of its own.
sanitize-address: SANITIZERS = address,undefined
sanitize-thread: SANITIZERS = thread
sanitize-%: $(BIN)/cmake
	tools/system-packages test
	cmake -S . -B build/$* -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=None -DOVERTONE_TESTS=ON \
	  -DOVERTONE_SANITIZE=$(SANITIZERS) -DOVERTONE_BUNDLE_BLAS=ON -DPython_EXECUTABLE=$(BIN)/python
	ninja -C build/$* --quiet
	$(IN_TWO) OPENBLAS_NUM_THREADS=1 build/$*/lib/overtone_tests --gtest_brief=1

CXX_FILES = $(shell git ls-files '*.h' '*.c' '*.cpp' '*.cu' '*.cuh')

lint: test-build
	tools/system-packages lint
	$(BIN)/pip install --quiet --group lint
	clang-format --dry-run --Werror $(CXX_FILES)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python tools/tidy.py build/release

format: $(BIN)/cmake
	$(BIN)/pip install --quiet --group lint
	clang-format -i $(CXX_FILES)
	$(BIN)/ruff format

benchmark: install
	$(BIN)/pip install --quiet --group benchmark
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/quality.py

clean:
	rm -rf build demo .venv
