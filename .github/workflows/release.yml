# Builds a binary for each platform when a version tag is pushed, and attaches them to a draft release.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu}
          - {runner: macos-latest, target: aarch64-apple-darwin}
          - {runner: windows-latest, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET"
      - run: cargo +1.95 install --locked --path . --target "$TARGET" --root dist
      - name: Check that it starts, and that the tag is its version
        run: test "$(dist/bin/skillsift --version)" = "skillsift ${GITHUB_REF_NAME#v}"
      - name: Pack it
        run: |
          cp LICENSE README.md dist/bin/
          tar -czf "skillsift-$GITHUB_REF_NAME-$TARGET.tar.gz" -C dist/bin .
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: skillsift-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum ./*.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes ./*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
