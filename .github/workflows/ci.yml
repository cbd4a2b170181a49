name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      # Set-up fetches Tundra's own tmux with it.
      - uses: mamba-org/setup-micromamba@v2
      - name: Install the system packages (Linux)
        if: runner.os == 'Linux'
        run: |
          sudo "$(command -v node)" scripts/install-test-tools.mjs
          # Chromium's sandbox needs user namespaces.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install the system packages (macOS)
        if: runner.os == 'macOS'
        run: brew install tmux fish htop
      - run: npm test
      - run: npm run test:package
        if: runner.os == 'Linux'
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: test-results-${{ matrix.os }}
          path: test-results

  package:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y p7zip-full libgtk-3-0 libnss3 libasound2 libgbm1
      - if: runner.os == 'macOS'
        run: brew install tmux
      - run: npm run package
      - uses: actions/upload-artifact@v4
        with:
          name: tundra-${{ matrix.os }}
          path: dist/tundra-*
          if-no-files-found: error
