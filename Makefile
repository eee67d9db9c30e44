PIXI := .pixi/tool/bin/pixi
# Python modules are imported from src/, so only these need a rebuild.
MOCK := src/mico_real_bringup/mock_interfaces
SOURCES := $(wildcard launch/*.* src/*/*.* src/*/launch/*.py src/*/config/* src/mico_interfaces/*/* $(MOCK)/*/*)
BUILT := .pixi/colcon/built
RUN := scripts/in-environment
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: demo test real-time-tests other-checks format setup clean

demo: setup
	./mico train --out $(DEMO) --steps 350000
	./mico run $(DEMO) --backend gazebo --episodes 5 --animation $(DEMO)/gazebo.gif

# The mock driver's tests run in real time and leave a core idle. The others take it, and give way to them.
REAL_TIME := tests/test_bridge.py tests/test_trials.py

test: setup
	$(MAKE) --no-print-directory --jobs=2 --output-sync real-time-tests other-checks

real-time-tests:
	scripts/on-loopback $(RUN) pytest -p no:cacheprovider $(REAL_TIME)

other-checks:
	$(RUN) ruff check
	$(RUN) ruff format --check
	nice -n 19 $(RUN) mypy
	$(RUN) lint-imports
	nice -n 19 scripts/with-wheel scripts/on-loopback $(RUN) pytest $(REAL_TIME:%=--ignore=%)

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
