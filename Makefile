PYTHON ?= python3
READY := .ready

.PHONY: demo stores test test-airflow2 test-cluster lint schemas bench

demo: .venv/$(READY)
	.venv/bin/osdu-ingest demo

# The servers for tests/real_stores, which skips without them. Needs npm and micromamba.
stores: .venv-stores/$(READY)

.venv-stores/$(READY):
	npm install --silent --no-audit --no-fund --ignore-scripts --prefix $(@D) azurite@3
	micromamba create --quiet --yes --prefix $(abspath $(@D))/minio --channel conda-forge minio-server
	touch $@

test: .venv/$(READY)
	.venv/bin/pytest $(ARGS)

test-airflow2: .venv-airflow2/$(READY)
	.venv-airflow2/bin/pytest tests/airflow $(ARGS)

# Needs PostgreSQL's and Redis's servers installed. It starts and stops its own.
test-cluster: .venv-cluster/$(READY)
	OSDU_TEST_CLUSTER=1 .venv-cluster/bin/pytest tests/cluster -s $(ARGS)

lint: .venv/$(READY)
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache

schemas: .venv/$(READY)
	.venv/bin/python schemas/generate.py

bench: .venv/$(READY)
	.venv/bin/python -m benchmarks $(ARGS)

# Airflow 2.11 cannot set up Fernet with cryptography 51.
.venv-airflow2/$(READY): PINS := 'apache-airflow>=2.11,<3' 'cryptography<51'
.venv-cluster/$(READY): PINS := 'apache-airflow[celery,postgres,redis]>=3' 'apache-airflow-providers-amazon[s3fs]' 'moto[server]'

%/$(READY): setup.cfg
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet uv
	$*/bin/uv pip install --quiet --compile-bytecode --python $* --editable '.[dev]' $(PINS)
	touch $@
