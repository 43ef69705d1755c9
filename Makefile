# The common calls. The build itself is described in meson.build.
#
#   make                  build $(BUILD)/tracelathe
#   make demo             build, then print a small trace
#   make install          install it all below /usr/local, or in DESTDIR
#   make deb              build the Debian packages into $(BUILD)/deb
#   make test             unit and black-box tests
#   make lint             formatters, linters and the layer rules
#   make test-sanitizers  the tests under ASan with UBSan, then under TSan
#   make test-corpus      every trace of ../shared against the reference tools, intact and damaged
#   make test-large       512 CPUs, 200,000 tasks and 10,000 kinds of event
#   make test-guest       recording, under a Debian kernel in QEMU
#   make test-python      the Python package with pandas, Polars and DuckDB, and its notebook
#   make test-cluster     tracelathe.dask on a cluster of worker processes
#   make test-browser     the viewer's page in Chromium
#   make test-install     make install, pip, and the Debian packages in a bare system
#   make test-cross       the readers on arm64, armhf and s390x, under qemu-user
#   make fuzz             libFuzzer on every parser, ten minutes each; FUZZ_FLAGS=--help
#   make bench            time tracelathe beside the reference tools; TRACES="a.dat b.dat" picks the traces

BUILD ?= build
MESON_FLAGS ?=
PYTEST_FLAGS ?=
BENCH_FLAGS ?=
ARCHITECTURES ?= arm64 armhf s390x
FUZZ_FLAGS ?=
READER_TESTS = clocks container ctf_recordings ctf_types destination expressions ftrace_text info \
	instances merge perf_reading perf_script pointer_formats print_fmt recordings ring_buffer \
	trace_printk tracers
CROSS_TESTS ?= --one-case $$architecture $(READER_TESTS:%=tests/test_%.py)
# The system's Python is the one that sees the distribution's pytest.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
PYTEST = $(PYTHON) -m pytest -q --numprocesses auto --maxprocesses 8 --dist loadfile
KEEP_FLAGS = echo $(MESON_FLAGS) >$(BUILD)/meson-flags
SOURCES = scripts/sources src viewer/src viewer/style
KEEP_SOURCES = $(SOURCES) >$(BUILD)/sources

export PYTHON
export PYTHONPYCACHEPREFIX = $(abspath $(BUILD))/pycache
export TRACELATHE = $(abspath $(BUILD))/tracelathe
MAKEFLAGS += --no-print-directory

# Their checks add impossible paths that gcc warns of, so only the plain build has -Werror.
SANITIZED = -Db_lto=false -Db_lundef=false -Ddebug=true
# A finding must not look like one of the program's own exit statuses.
export ASAN_OPTIONS ?= exitcode=99
export UBSAN_OPTIONS ?= exitcode=99:halt_on_error=1:print_stacktrace=1
export TSAN_OPTIONS ?= exitcode=99:halt_on_error=1

.PHONY: all demo install deb test lint test-sanitizers test-corpus test-guest test-browser test-python test-cluster \
	test-large test-install test-cross fuzz bench clean

all: $(BUILD)/build.ninja
	@# Flags that differ from the last ones, such as another prefix, must not go unheeded.
	@$(if $(strip $(MESON_FLAGS)),false,true) || echo $(MESON_FLAGS) | cmp -s - $(BUILD)/meson-flags || \
		{ meson setup --reconfigure $(MESON_FLAGS) $(BUILD) && $(KEEP_FLAGS); }
	@$(SOURCES) | cmp -s - $(BUILD)/sources || { meson setup --reconfigure $(BUILD) && $(KEEP_SOURCES); }
	@meson compile -C $(BUILD)

$(BUILD)/build.ninja:
	@scripts/packages check build
	meson setup $(MESON_FLAGS) $(BUILD)
	@$(KEEP_FLAGS) && $(KEEP_SOURCES)

demo:
	@scripts/packages install build
	@$(MAKE) all
	$(BUILD)/tracelathe report examples/demo.dat

install: all
	meson install -C $(BUILD) --quiet

deb:
	@scripts/packages install build deb
	scripts/make_deb $(BUILD)/deb

test:
	@scripts/packages install build test
	@$(MAKE) all
	@# A folder that was set up before cmocka was installed knows no unit tests.
	@meson introspect --tests $(BUILD) | grep -q name || meson setup --reconfigure $(BUILD)
	meson test -C $(BUILD) --print-errorlogs
	$(PYTEST) $(PYTEST_FLAGS)

lint:
	@scripts/packages install build test lint
	@$(MAKE) all
	scripts/lint $(BUILD)

test-sanitizers:
	$(MAKE) test BUILD=$(BUILD)/asan MESON_FLAGS="$(SANITIZED) -Db_sanitize=address,undefined"
	$(MAKE) test BUILD=$(BUILD)/tsan MESON_FLAGS="$(SANITIZED) -Db_sanitize=thread"

test-corpus test-large:
	@scripts/packages install build test
	@$(MAKE) all
	$(PYTEST) -m $(@:test-%=%) $(PYTEST_FLAGS)

test-guest:
	@scripts/packages install build test guest
	@$(MAKE) all
	$(PYTEST) -m guest $(PYTEST_FLAGS)

test-python test-cluster:
	@scripts/packages install build
	@$(MAKE) all
	python=$$(scripts/python_environment) && PYTHONPATH=$(abspath $(BUILD))/python \
		$$python -m pytest -q $(PYTHON_TESTS) $(PYTEST_FLAGS)

test-python: PYTHON_TESTS = --numprocesses 2 tests/python --ignore tests/python/test_cluster.py
test-cluster: PYTHON_TESTS = tests/python/test_cluster.py
# Compiling these packages anew for each build folder would take longer than their tests.
test-python test-cluster: PYTHONPYCACHEPREFIX =

test-browser:
	@scripts/packages install build test browser
	@$(MAKE) all
	scripts/viewer_tools test

test-install:
	@scripts/packages install build test deb install
	@$(MAKE) all
	$(PYTEST) --dist load -m install tests/test_install.py $(PYTEST_FLAGS)

test-cross:
	@scripts/packages install build test cross
	for architecture in $(ARCHITECTURES); do \
		folder=$(abspath $(BUILD))/cross/$$architecture; \
		scripts/cross $$architecture $$folder -Doptimization=0 -Ddebug=false -Db_lto=false $(MESON_FLAGS) && \
		TRACELATHE=$$folder/emulated/tracelathe $(PYTEST) $(CROSS_TESTS) $(PYTEST_FLAGS) || exit; \
	done

fuzz:
	@scripts/packages install build test fuzz
	@$(MAKE) all
	CC=clang $(MAKE) all BUILD=$(BUILD)/fuzz/build MESON_FLAGS="$(SANITIZED) -Doptimization=1 \
		-Db_sanitize=address,undefined -Dc_args=-fsanitize=fuzzer-no-link"
	$(PYTHON) -m tests.fuzz $(FUZZ_FLAGS)

bench:
	@scripts/packages install build bench
	@$(MAKE) all
	$(PYTHON) -m bench $(BENCH_FLAGS) $(TRACES)

clean:
	rm -rf $(BUILD)
