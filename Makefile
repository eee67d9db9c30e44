PIXI := .pixi/tool/bin/pixi
# Python modules are imported from src/, so only these need a rebuild.
MOCK := src/mico_real_bringup/mock_interfaces
SOURCES := $(wildcard launch/*.* src/*/*.* src/*/launch/*.py src/*/config/* src/mico_interfaces/*/* $(MOCK)/*/*)
BUILT := .pixi/colcon/built
RUN := scripts/in-environment
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)
CHECKS := real-time-tests first-half-tests graph-tests second-half-tests wheel-tests static-checks

.PHONY: demo test $(CHECKS) format setup clean

demo: setup
	./mico train --out $(DEMO) --steps 350000
	./mico run $(DEMO) --backend gazebo --episodes 5 --animation $(DEMO)/gazebo.gif

# Two jobs at a time, the longest first. The mock driver's tests run in real time, so the others give way to them.
REAL_TIME := tests/test_bridge.py tests/test_trials.py
OTHERS := $(filter-out $(REAL_TIME) tests/test_graph.py tests/test_wheel.py,$(sort $(wildcard tests/test_*.py)))
FIRST_HALF := $(filter $(wildcard tests/test_[a-l]*.py),$(OTHERS))
PYTEST := scripts/on-loopback $(RUN) pytest -p no:cacheprovider

test: setup
	$(MAKE) --no-print-directory --jobs=2 --output-sync $(CHECKS)

real-time-tests:
	$(PYTEST) $(REAL_TIME)

first-half-tests:
	nice -n 19 $(PYTEST) $(FIRST_HALF)

graph-tests:
	nice -n 19 $(PYTEST) tests/test_graph.py

second-half-tests:
	nice -n 19 $(PYTEST) $(filter-out $(FIRST_HALF),$(OTHERS))

wheel-tests:
	nice -n 19 scripts/with-wheel $(PYTEST) tests/test_wheel.py

static-checks:
	$(RUN) ruff check
	$(RUN) ruff format --check
	nice -n 19 $(RUN) mypy
	$(RUN) lint-imports

format: .pixi/installed
	$(PIXI) run --as-is ruff format
	$(PIXI) run --as-is ruff check --fix

setup: $(BUILT)
	@:

clean:
	rm -rf .pixi pixi.lock

# The PyPI package called pixi is unrelated, so the real one comes from conda-forge.
$(PIXI):
	python3 -m venv .pixi/bootstrap
	.pixi/bootstrap/bin/pip install --quiet "py-rattler==0.30.*"
	.pixi/bootstrap/bin/python scripts/get_pixi.py .pixi/tool

.pixi/installed: pixi.toml | $(PIXI)
	$(PIXI) install
	touch $@

# Under .pixi, so that it never mixes with a colcon build against the system's ROS.
$(BUILT): .pixi/installed $(SOURCES)
	env -u PYTHONDONTWRITEBYTECODE -u PYTHONPATH -u CMAKE_PREFIX_PATH -u LD_LIBRARY_PATH -u COLCON_PREFIX_PATH \
	    MAKEFLAGS=-j$$(nproc) $(PIXI) run --as-is colcon --log-base .pixi/colcon/log --log-level error build \
	    --base-paths src launch $(MOCK)/kinova_msgs $(MOCK)/kinova_msgs_ros2 \
	    --build-base .pixi/colcon/build --install-base .pixi/colcon/install --merge-install \
	    --event-handlers console_stderr- status- console_start_end- || { cat .pixi/colcon/log/latest_build/*/stderr.log; exit 1; }
	touch $@
