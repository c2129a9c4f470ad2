# Speed and memory, as ratios to the peers on PATH. BENCH_RUNS sets how many runs a median takes.

bench: $(BUILD)/tests/programs/server-samples $(BUILD)/tests/programs/switches
bench: $(PROGRAMS) $(SAMPLES) $(NODE_MODULES) ## measure speed and memory; BENCH=part
	@PFLAME_BUILD=$(abspath $(BUILD)) node tests/bench/run.js $(BENCH)

.PHONY: bench
