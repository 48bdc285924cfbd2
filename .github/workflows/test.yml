name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # Everything. The scripts install Debian's packages, Godot among them.
  debian:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: rust:1.95-bookworm
      # The tests need orphans reaped, and make namespaces.
      options: --init --privileged
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: rustup component add clippy rustfmt
      - run: .ci/run
      - run: .ci/features

  # The Windows build, with the tests that need no Godot.
  wine:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: rust:1.95-bookworm
      options: --init
    steps:
      - uses: actions/checkout@v5
      - run: rustup target add x86_64-pc-windows-gnu
      - run: tests/wine/run

  # The suite, against Godot's official builds.
  suite:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15]
        godot: ["4.5.1", "4.6.3", "4.7"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 150
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: ./.github/actions/godot
        with:
          version: ${{ matrix.godot }}
          templates: ${{ runner.os == 'Linux' }}
      - if: runner.os == 'Linux'
        run: sudo apt-get -qq update && sudo apt-get -qq install --yes libgl1-mesa-dri mesa-vulkan-drivers
      - if: runner.os == 'macOS'
        run: echo 'CHROMIUM_BIN=/Applications/Google Chrome.app/Contents/MacOS/Google Chrome' >>"$GITHUB_ENV"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: tests/run --locked --no-fail-fast
