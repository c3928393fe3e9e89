name: Tests

on:
  push:
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # The linters, and every test that is not marked slow. `.ci/run` has the slow ones too.
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install uv
      - run: uv pip install --system --compile-bytecode -e ".[test,lint]"
      - run: ruff check . && ruff format --check . && mypy && lint-imports
      # With CI set, a test that needs root would fail instead of being skipped.
      - run: env -u CI python -m pytest

  # What a TA and a student do, from an ordinary install, and the tests that need no Linux.
  portable:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, macos-latest, windows-latest]
        python: ["3.10", "3.13"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install ".[test]"
      - run: python scripts/walk_through.py "$RUNNER_TEMP/walk"
      - if: ${{ !cancelled() }}
        run: python -m pytest @tests/portable.txt
