# Runs the tests on Linux, macOS and Windows. This workflow has not run yet.
# Tests that need an agent CLI, a browser or outside data skip where those are absent.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      # The stored fixtures are compared byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
      - run: cargo +1.95 fmt --check
      - run: cargo +1.95 clippy --locked --all-targets -- -D warnings
        if: runner.os == 'Linux'
      - run: cargo +1.95 test --locked --no-fail-fast
