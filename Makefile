SHELL := bash
.SHELLFLAGS := -o pipefail -c
PYTHON ?= python3
BIN := .venv/bin
AVX2 := NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES=+avx,+avx2,+fma,+bmi,+bmi2,+popcnt,+lzcnt,+sse4.2

# Wine's own C and C++ libraries fail numpy and LiteRT, so Python's are used. It cannot pin torch's threads,
# and only pretends to make symbolic links. A timeout set for Linux may be more than Windows' sockets hold.
WINDOWS := $(CURDIR)/build/windows
WINE := KMP_AFFINITY=disabled HF_HUB_DISABLE_SYMLINKS=1 HF_HUB_ETAG_TIMEOUT=300 \
	WINEPREFIX=$(WINDOWS)/wine WINEDEBUG=-all WINEDLLOVERRIDES=ucrtbase,msvcp140,vcruntime140,vcruntime140_1=n,b wine
ARM := $(CURDIR)/build/arm
QEMU := NUMBA_CPU_NAME=neoverse-n1 NUMBA_CPU_FEATURES=+neon,+fp-armv8 \
	QEMU_CPU=neoverse-n1 QEMU_LD_PREFIX=$(ARM)/aarch64-conda-linux-gnu/sysroot \
	qemu-aarch64-static -E LD_LIBRARY_PATH=$(ARM)/lib
TWINS := tests/compute/test_{lanes,rows}.py tests/views/test_{contours,spectra}.py \
	tests/geometry --ignore tests/geometry/test_tensors.py tests/models/*/test_twins.py \
	tests/detection tests/models/finder/test_{kernels,patches}.py tests/models/monitor/test_features.py \
	tests/models/recognizer/test_views.py
WHEELS := $(BIN)/uv pip install --quiet --python-version 3.11 --only-binary :all: -r pyproject.toml

# Install Debian's packages $(2) if the program $(1) is missing, where that needs no asking.
apt = if ! command -v $(1) >/dev/null && command -v apt-get >/dev/null && [ "$$(id -u)" = 0 ]; then \
	apt-get update -qq && apt-get install -y -qq $(2); fi

.PHONY: demo test bench browser windows arm

demo: .venv/core
	$(BIN)/arcwise demo -o arcwise-demo

test: .venv/test browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile

bench: .venv/bench
	$(BIN)/python -m benchmarks
	if grep -q avx512f /proc/cpuinfo; then $(AVX2) $(BIN)/python -m benchmarks; fi

# The pages are tested in Chromium. Without it, those tests skip.
browser:
	@$(call apt,chromium,chromium)

# The whole suite on Windows' own Python and wheels, under Wine, whose streams must be pipes.
windows: build/windows/ready
	OMP_NUM_THREADS=1 NUMBA_CACHE_DIR=Z:$(WINDOWS)/kernels \
		$(WINE) $(WINDOWS)/python.exe -m pytest -n auto --dist loadfile -rsfE $(ARGS) </dev/null 2>&1 | cat

# Each kernel against its twin, compiled for ARM with NEON as in Apple silicon, under QEMU.
arm: build/arm/ready
	OMP_NUM_THREADS=1 NUMBA_CACHE_DIR=$(ARM)/kernels \
		$(QEMU) $(ARM)/bin/python3.11 -m pytest -rsfE $(TWINS) $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/test .venv/bench: .venv/%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

# Unlike pip, uv chooses dependencies by the markers of the platform that it installs for.
$(BIN)/uv: | $(BIN)/python
	$(BIN)/pip install --quiet uv

build/windows/ready: pyproject.toml | $(BIN)/uv
	@$(call apt,wine,--no-install-recommends wine wine64)
	rm -rf $(WINDOWS)
	micromamba create -qy -p $(WINDOWS) --platform win-64 -c conda-forge python=3.11
	rm -rf $(WINDOWS)/lib # It would be mistaken for Lib.
	$(WHEELS) --extra test --python-platform x86_64-pc-windows-msvc --target $(WINDOWS)/Lib/site-packages
	$(WINE) winecfg -v win10
	@# Wheels written in Rust take random numbers from a library that Wine 8 lacks. This one forwards them.
	@$(call apt,x86_64-w64-mingw32-ld,binutils-mingw-w64-x86-64)
	echo EXPORTS ProcessPrng=advapi32.SystemFunction036 >$(WINDOWS)/random.def
	x86_64-w64-mingw32-ld -shared -e 0 $(WINDOWS)/random.def -o $(WINDOWS)/bcryptprimitives.dll
	$(WINE) winepath -w src </dev/null | cat >$(WINDOWS)/Lib/site-packages/arcwise.pth
	@# Windows' clock ticks 64 times a second. On Wine's finer one, Dask waits for ever to see it stand still.
	echo 'import time; time.time = lambda now=time.time: int(64 * now()) / 64' \
		>$(WINDOWS)/Lib/site-packages/clock.pth
	touch $@

build/arm/ready: pyproject.toml | $(BIN)/uv
	@$(call apt,qemu-aarch64-static,qemu-user-static)
	rm -rf $(ARM)
	micromamba create -qy -p $(ARM) --platform linux-aarch64 -c conda-forge \
		python=3.11 libstdcxx sysroot_linux-aarch64
	$(WHEELS) pytest --python-platform aarch64-manylinux_2_28 --target $(ARM)/lib/python3.11/site-packages
	echo $(CURDIR)/src >$(ARM)/lib/python3.11/site-packages/arcwise.pth
	touch $@
