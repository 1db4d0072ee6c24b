name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  # This is the `rust-version` of Cargo.toml. A later clippy has new lints, and a later compiler
  # words the errors that the compile-fail tests expect differently.
  RUSTUP_TOOLCHAIN: "1.95"
  # Each job builds once, so incremental data would only fill the runner's disk.
  CARGO_INCREMENTAL: "0"

defaults:
  run:
    shell: bash

jobs:
  checks:
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    strategy:
      # Whether a failure is peculiar to one system only shows if the others finish.
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      # Some tests run cargo offline, so every crate has to be there beforehand.
      - run: cargo fetch --locked
      - run: cargo xtask ci
