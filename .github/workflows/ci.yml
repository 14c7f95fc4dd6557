name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  real-tools:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Run as root, which the tests with namespaces and other users need
        run: sudo --preserve-env env "PATH=$PATH" .ci/run
        env:
          # The reference inputs are other people's files and are not in this repository. Any other skip fails.
          FABRICGEN_NO_SKIPS: tools

  python-only:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
      - run: python3 -m venv .venv && .venv/bin/pip install -q -e ".[test]"
      - run: .venv/bin/pytest -n auto
