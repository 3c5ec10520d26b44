# Short cuts over CMake that first install what is missing. docs/install.md has the variables.

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
SETUP ?= yes
TOOLS ?= $(CURDIR)/build-tools
export BUILD CMAKE_ARGS JOBS SETUP TOOLS
export PATH := $(TOOLS)/bin:$(PATH)
MAKEFLAGS += --no-print-directory

.PHONY: all run test test-sanitize test-gpu bench lint install package clean
.NOTPARALLEL:

# Progress goes to standard error, so that `make run > FILE` holds only the result.
all:
	@scripts/setup.sh build
	@cmake -B "$(BUILD)" $$CMAKE_ARGS >&2
	@cmake --build "$(BUILD)" --parallel $(JOBS) --target l2chase help_files shared static >&2

run: all
	@scripts/setup.sh plot
	@"$(BUILD)/l2chase" --device auto $(ARGS)

test:
	@scripts/setup.sh build plot test
	@scripts/test.sh

test-sanitize:
	@scripts/setup.sh build plot test
	@scripts/test.sh sanitize

test-gpu: all
	@scripts/setup.sh plot python
	@scripts/test.sh gpu

bench: all
	@scripts/setup.sh python
	@L2CHASE="$$(realpath "$(BUILD)/l2chase")" python3 bench/sweep_speed.py $(ARGS)

lint:
	@scripts/setup.sh build test lint
	@scripts/lint.sh

install: all
	@cmake --install "$(BUILD)" --prefix "$(PREFIX)"

package: all
	@scripts/setup.sh package
	@cd "$(BUILD)" && cpack

clean:
	rm -rf "$(BUILD)" "$(BUILD)-sanitize"
