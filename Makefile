PYTHON ?= python3
READY := .ready

.PHONY: demo test test-airflow2 lint bench

demo: .venv/$(READY)
	.venv/bin/osdu-ingest demo

test: .venv/$(READY)
	.venv/bin/pytest $(ARGS)

test-airflow2: .venv-airflow2/$(READY)
	.venv-airflow2/bin/pytest tests/airflow $(ARGS)

lint: .venv/$(READY)
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy

bench: .venv/$(READY)
	.venv/bin/python -m benchmarks $(ARGS)

# Airflow 2.11 cannot set up Fernet with cryptography 51.
.venv-airflow2/$(READY): PINS := 'apache-airflow>=2.11,<3' 'cryptography<51'

%/$(READY): setup.cfg
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet uv
	$*/bin/uv pip install --quiet --compile-bytecode --python $* --editable '.[dev]' $(PINS)
	touch $@
