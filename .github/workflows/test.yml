# This workflow has not run yet. `.ci/run` is the complete check, with the real editors.
name: Test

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
        os: [ubuntu-24.04, macos-latest, windows-latest]
        node: [20, 24]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - uses: actions/setup-go@v5
        if: runner.os != 'Windows'
        with:
          go-version: stable
          cache: false
      - name: Install the sandbox and pytest
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y bubblewrap python3-pytest
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm ci
      - run: npm run typecheck
      - run: npm run lint
        if: runner.os == 'Linux'
      # Most tests use a POSIX shell, so Windows has its own.
      - run: npm run ${{ runner.os == 'Windows' && 'test:windows' || 'test' }}
        env:
          LLMA_FORBID_SKIPS: "1"
      - run: npm run test:toolchains
        if: runner.os != 'Windows'
        env:
          LLMA_FORBID_SKIPS: "1"
