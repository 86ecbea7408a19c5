# `make demo` and `make test` need Rust, a C compiler and Python 3.11 or later. What they install goes into .tools.

PYTHON ?= python3
# The tests mostly wait, so more workers than cores pay off.
WORKERS ?= 4
SEEDS ?= 10000

TARGET_DIR := $(abspath $(or $(CARGO_TARGET_DIR),target))
VENV := $(CURDIR)/.tools/venv
SERVERS := $(CURDIR)/.tools/servers
SERVER_PACKAGES := minio-server=2025.01.20.14.49.07 etcd=3.4.16 kubernetes-server=1.34.3 terraform=1.15.5 \
	terraform-provider-aws=6.46.0 terraform-provider-kubernetes=3.1.0 zsh=5.9 fish=4.6.0 awscli=2.36.47 jq=1.8.2 \
	seaweedfs=4.18 garage=2.2.0 rclone=1.73.3
CEPH := $(CURDIR)/.tools/ceph
CEPH_PACKAGES := ceph-mon ceph-osd radosgw
CROSS := $(CURDIR)/.tools/cross
# A standard library fits only the compiler that built it, so conda-forge supplies both.
CROSS_RUST := 1.96.0
CROSS_TARGETS := aarch64-apple-darwin x86_64-pc-windows-msvc
TYPED_PYTHON := $(wildcard python scripts benches examples tests/released)

# Tests and programs are always built together, so that they share one set of features and one build of each crate.
EVERYTHING := --locked --workspace --all-targets

export SETTLE_BIN ?= $(TARGET_DIR)/debug/settle
export SETTLE_PROXY_BIN ?= $(TARGET_DIR)/debug/fault-proxy

.PHONY: help build venv servers demo test test-real test-ceph lint check-portable soak replay planted-bugs generate screenshot

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build settle and the fault proxy, unoptimised
	cargo build $(EVERYTHING)

demo: build venv ## Run each command against an emulator, through a broken network
	@PYTHONPATH=tests "$(VENV)/bin/python" scripts/demo.py

test: build venv ## Run the unit, simulation, end-to-end and Python tests
	cargo test $(EVERYTHING)
	"$(VENV)/bin/pytest" -n $(WORKERS) --dist worksteal tests/support tests/e2e tests/python tests/aws tests/layout

ON_STORES := tests/real/test_stores.py tests/real/test_store_restores.py

# The wheel is tested alone, because maturin moves the binary away while it packs it.
test-real: build venv servers ## Test against four S3 stores, Kubernetes, Terraform, the AWS CLI, jq and real shells (needs micromamba)
	PATH="$(SERVERS)/bin:$$PATH" "$(VENV)/bin/pytest" -n 2 --dist loadfile tests/real \
		$(addprefix --ignore ,$(ON_STORES)) --ignore tests/real/test_wheel.py
	PATH="$(SERVERS)/bin:$$PATH" "$(VENV)/bin/pytest" -n $(WORKERS) --dist loadgroup $(ON_STORES)
	"$(VENV)/bin/pytest" tests/real/test_wheel.py

test-ceph: build venv .tools/ceph/unpacked ## Run the tests of S3 stores against Ceph (needs Debian 12's apt-get)
	SETTLE_STORES=ceph "$(VENV)/bin/pytest" $(ON_STORES)

lint: venv ## Check format, lints and types
	cargo fmt --all --check
	cargo clippy $(EVERYTHING) -- -D warnings
	"$(VENV)/bin/ruff" check
	"$(VENV)/bin/ruff" format --check
	"$(VENV)/bin/mypy" $(TYPED_PYTHON)

check-portable: .tools/cross/installed-$(CROSS_RUST) ## Type-check settle for macOS and Windows, on Linux (needs micromamba)
	PATH="$(CROSS)/bin:$$PATH" "$(CROSS)/bin/cargo" check --locked --bin settle --keep-going --config .cargo/portable.toml \
		--target-dir "$(TARGET_DIR)/portable" $(addprefix --target ,$(CROSS_TARGETS))

soak: ## Simulate SEEDS runs of each command under faults, optimised
	SETTLE_SEEDS=$(SEEDS) cargo test --release --locked --bin settle sim::soak -- --ignored --nocapture

replay: ## Print every call of one simulated run, such as CASE=eks:17
	SETTLE_CASE=$(CASE) cargo test $(EVERYTHING) sim::soak -- --ignored --nocapture

planted-bugs: ## Check that the simulation catches each of a list of real bugs
	$(PYTHON) scripts/plant_bugs.py

generate: build venv ## Rewrite the generated files and the snapshots
	SETTLE_REGENERATE=1 cargo test $(EVERYTHING) generated
	SETTLE_REGENERATE=1 "$(VENV)/bin/pytest" -n $(WORKERS) tests/e2e/test_snapshots.py

screenshot: build venv ## Redraw docs/terminal.svg from a real run
	PYTHONPATH=tests "$(VENV)/bin/python" scripts/screenshot.py

venv: .tools/venv/installed

.tools/venv/installed: tests/requirements.txt
	$(PYTHON) -m venv "$(VENV)"
	"$(VENV)/bin/pip" install --quiet --disable-pip-version-check -r $<
	touch $@

servers: .tools/servers/installed

.tools/servers/installed: Makefile
	rm -rf "$(SERVERS)"
	micromamba create --yes --quiet --prefix "$(SERVERS)" --override-channels --channel conda-forge $(SERVER_PACKAGES)
	touch $@

.tools/cross/installed-$(CROSS_RUST):
	rm -rf "$(CROSS)"
	micromamba create --yes --quiet --prefix "$(CROSS)" --override-channels --channel conda-forge \
		$(addsuffix =$(CROSS_RUST),rust $(addprefix rust-std-,$(CROSS_TARGETS)))
	touch $@

# Nothing is installed, so no service starts. apt-get also fetches the libraries that this machine lacks.
.tools/ceph/unpacked:
	rm -rf "$(CEPH)"
	mkdir -p "$(CEPH)/packages/partial"
	apt-get install -qq --download-only --reinstall --no-install-recommends -o Debug::NoLocking=true \
		-o Dir::Cache::archives="$(CEPH)/packages" $(CEPH_PACKAGES)
	for package in "$(CEPH)"/packages/*.deb; do dpkg-deb --extract "$$package" "$(CEPH)" || exit; done
	rm -r "$(CEPH)/packages"
	touch $@

-include benches/bench.mk tests/aws/aws.mk
