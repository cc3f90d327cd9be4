# Tests on three systems, and drafts a release with archives and wheels for a tag.
# It is checked with actionlint (scripts/check_targets.sh), and has not been run.
name: build

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest runner, so that its glibc suits most servers.
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu, features: "" }
          - { runner: macos-15, target: aarch64-apple-darwin, features: metal }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, features: "" }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      FEATURES: ${{ matrix.features }}
      NAME: leakscope-${{ github.ref_name }}-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup default 1.95

      # The tests expect the CPU's numbers, so they run without a GPU feature.
      - run: cargo test --release --locked
        env:
          HF_HUB_OFFLINE: "1"

      - name: Build the wheel
        run: |
          pip install maturin==1.17.1 pillow pytest
          maturin build --release --features "$FEATURES" --out dist
      - name: Test the wheel
        run: |
          pip install dist/*.whl
          cd "$RUNNER_TEMP"
          leakscope doctor --device cpu
          pytest -q --import-mode importlib "$GITHUB_WORKSPACE/python/tests"

      - name: Pack the archive
        if: github.ref_type == 'tag'
        run: |
          cargo install --locked --path . --features "$FEATURES" --root installed
          mkdir "$NAME"
          cp -r installed/bin/* LICENSE README.md docs "$NAME"
          format=$([[ $RUNNER_OS == Windows ]] && echo zip || echo gztar)
          python -c 'import shutil, sys; shutil.make_archive(f"dist/{sys.argv[1]}", sys.argv[2], ".", sys.argv[1])' "$NAME" "$format"
      - uses: actions/upload-artifact@v4
        if: github.ref_type == 'tag'
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
