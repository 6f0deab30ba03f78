name: CI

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
  # On Linux, `everything` runs this suite.
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    # The suite has only ever passed on Linux.
    continue-on-error: true
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: scripts/test

  # Unlike the main suite, these must pass everywhere, so a failure here holds up a release.
  smoke:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, macos-15-intel, windows-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: scripts/test ./test/smoke
      - if: runner.os == 'macOS'
        run: codesign --verify --strict dist/treeward

  smoke-musl:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - run: >-
          docker run --rm --volume "$PWD:/checkout:ro" node:22-alpine
          sh -ec 'apk add git && cp -r /checkout /treeward && /treeward/scripts/test ./test/smoke'

  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      # Root can write anywhere, so .ci/run skips these tests.
      - run: scripts/test doctor/ --test-name-pattern 'a state folder that cannot be written|unwritable$'
      # Codex's sandbox makes user namespaces.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: sudo env "PATH=$PATH" .ci/run
