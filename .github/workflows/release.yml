name: Release

on:
  # Builds and tries the files, and attaches them to a draft release.
  push:
    tags: ["v*"]
  # Builds and tries the files, and publishes nothing.
  workflow_dispatch:
  # Sends a published release's packages to npm, if the repository has the secret NPM_TOKEN.
  release:
    types: [released]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    if: github.event_name != 'release'
    uses: ./.github/workflows/test.yml

  pack:
    if: github.event_name != 'release'
    strategy:
      fail-fast: false
      matrix:
        # A Linux binary needs at least the glibc that it was built with, so that is the oldest on offer.
        os: [ubuntu-22.04, windows-2025, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: ./.github/actions/godot
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: .ci/release
      - name: Validate each file, and take a plain project to a live answer with it
        run: |
          curl --fail --silent --show-error --retry 3 --output target/schema.json "$(jq -j '."$schema"' target/dist/server.json)"
          .ci/release-check --dist target/dist --schema target/schema.json
      - name: Edit, undo and save with the released program
        run: python examples/tour.py "$GITHUB_WORKSPACE/target/release/didi"
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.os }}
          path: target/dist
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: [test, pack]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: dist-*
          path: target/platforms
      - name: Gather the files, and write the npm launcher and server.json for all platforms
        run: |
          mkdir target/dist
          for platform in target/platforms/*; do cp "$platform"/* target/dist; done
          .ci/release --shared
      - name: Check that the files are whole, and of the tag's version
        working-directory: target/dist
        run: |
          sha256sum --check ./*.sha256
          test "v$(jq -r .version server.json)" = "$GITHUB_REF_NAME"
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes target/dist/*
        env:
          GH_TOKEN: ${{ github.token }}

  npm:
    if: github.event_name == 'release'
    runs-on: ubuntu-24.04
    env:
      HAS_TOKEN: ${{ secrets.NPM_TOKEN != '' }}
    steps:
      - name: Publish the platform packages, and then the launcher that depends on them
        if: env.HAS_TOKEN == 'true'
        env:
          GH_TOKEN: ${{ github.token }}
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          gh release download "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --pattern '*.tgz' --pattern server.json
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          name=$(jq -r '.packages[0].identifier' server.json)
          version=$(jq -r .version server.json)
          for package in "$name"-*-"$version".tgz "$name-$version.tgz"; do npm publish "./$package"; done
