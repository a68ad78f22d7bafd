PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet
PYTEST := $(BIN)/pytest -q -n 2 --dist worksteal
FACES := assignments bridge foraging gymnasium instances pettingzoo routing schedules

.PHONY: demo test lint libraries clusters

demo: .venv/installed
	$(BIN)/mpiexec -n 2 $(BIN)/formicary run

# Compiling is a third of the time, so the suite runs on one build of the kernels, which checks every array index.
# Then the faces run on the oldest Gymnasium supported, and the released run files on the build that users get.
test: lint
	$(BIN)/python -m compileall -q formicary
	NUMBA_BOUNDSCHECK=1 $(PYTEST)
	NUMBA_BOUNDSCHECK=1 PYTHONPATH=$(CURDIR)/.venv/oldest $(PYTEST) $(FACES:%=tests/envs/test_%.py)
	$(PYTEST) tests/runners/test_versions.py

# Other RL libraries, in an environment of their own: they bring PyTorch, and an older pandas.
libraries:
	$(PYTHON) -m venv .venv/libraries
	.venv/libraries/bin/pip install --quiet -e . hypothesis pytest torch \
		"minari[create,hdf5]" sb3-contrib supersuit "tianshou>=2" torchrl
	.venv/libraries/bin/pytest -q -W default tests/libraries

# Needs root, and Debian's iproute2, slurmctld, slurmd and slurm-client.
clusters: .venv/installed-dev
	$(BIN)/pytest -q tests/clusters

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) -c constraints.txt -e ".[mpi]"
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) -c constraints.txt -e ".[mpi,window,dev]"
	$(INSTALL) --no-deps --upgrade --target .venv/oldest gymnasium==1.2.2
	touch $@
