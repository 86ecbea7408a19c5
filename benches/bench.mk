# The benchmarks need Linux and micromamba. Set SETTLE_BIN and SETTLE_PROXY_BIN to measure binaries built elsewhere.
# ARGS=--help lists the options of each but bench-teardown. bench-upload also measures downloads and removals.

PEERS := $(CURDIR)/.tools/peers
PEER_PACKAGES := s5cmd rclone awscli terraform terraform-provider-aws minio-server time

# The Makefile's own values name the unoptimised build.
ifeq ($(origin SETTLE_BIN) $(origin SETTLE_PROXY_BIN),file file)
MEASURED_BUILD := build-release
MEASURED := SETTLE_BIN="$(TARGET_DIR)/release/settle" SETTLE_PROXY_BIN="$(TARGET_DIR)/release/fault-proxy"
endif
RUN_BENCH := $(MEASURED) PYTHONPATH=tests "$(VENV)/bin/python"

.PHONY: bench bench-upload bench-faults bench-sweep bench-scale bench-teardown bench-build build-release peers

# One after the other, also under -j: each needs the machine to itself.
bench: ## Run every benchmark on a release build, beside other tools (needs micromamba)
	$(MAKE) bench-upload
	$(MAKE) bench-faults
	$(MAKE) bench-sweep
	$(MAKE) bench-scale
	$(MAKE) bench-teardown

bench-upload: $(MEASURED_BUILD) venv peers
	$(RUN_BENCH) benches/upload.py $(ARGS)

bench-faults: $(MEASURED_BUILD) venv peers
	$(RUN_BENCH) benches/faults.py $(ARGS)

bench-sweep: $(MEASURED_BUILD) venv peers
	$(RUN_BENCH) benches/sweep.py $(ARGS)

bench-scale: $(MEASURED_BUILD) venv peers
	$(RUN_BENCH) benches/scale.py $(ARGS)

bench-build:
	PYTHONPATH=tests $(PYTHON) benches/build.py $(ARGS)

bench-teardown:
	cargo test --release --locked --bin settle sim::bench -- --ignored --nocapture --test-threads 1

build-release:
	cargo build --release --locked --workspace

peers: .tools/peers/installed

.tools/peers/installed:
	rm -rf "$(PEERS)"
	micromamba create --yes --quiet --prefix "$(PEERS)" --override-channels --channel conda-forge $(PEER_PACKAGES)
	touch $@
