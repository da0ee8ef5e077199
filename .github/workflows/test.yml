name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    name: Debian
    runs-on: ubuntu-latest
    timeout-minutes: 120
    # The scripts install Debian's packages, and the sandbox and the containers make namespaces.
    container:
      image: node:20-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Own the checkout, so that git reads it
        run: chown -R root:root .
      - if: github.event_name == 'pull_request'
        run: .ci/run
      - if: github.event_name != 'pull_request'
        uses: mamba-org/setup-micromamba@v2
      - if: github.event_name != 'pull_request'
        run: .ci/full

  others:
    name: ${{ matrix.os }}, Node ${{ matrix.node }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
        node: ["20", latest]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: npm ci
      - name: Self-test
        run: node dist/patchgate.js doctor --self-test
      - name: Everyday suite
        if: ${{ !cancelled() && runner.os != 'Windows' }}
        run: npm test
      - name: Windows suite
        if: ${{ !cancelled() && runner.os == 'Windows' }}
        run: npx vitest run --project windows
