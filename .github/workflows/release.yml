name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  checks:
    uses: ./.github/workflows/checks.yml

  version:
    name: The tag names the crate's version
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: grep --line-regexp --fixed-strings "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml

  build:
    name: Build ${{ matrix.target }}
    needs: version
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
      AWS_LC_SYS_PREBUILT_NASM: 1
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: "1.95"
          manylinux: "2_28"
          args: --release --locked --out wheels
      - name: Pack the wheel's binary with the completions and man pages
        run: |
          name="settle-$GITHUB_REF_NAME-$TARGET"
          mkdir dist "$name"
          cp wheels/*.whl dist
          python -m zipfile --extract wheels/*.whl unpacked
          cp -R unpacked/*.data/scripts/settle* completions README.md LICENSE-* "$name"
          chmod +x "$name"/settle*
          "./$name/settle" man "$name/man"
          if [[ $RUNNER_OS == Windows ]]; then
            python -m zipfile --create "dist/$name.zip" "$name"
          else
            tar -czf "dist/$name.tar.gz" "$name"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  try:
    name: Try ${{ matrix.target }}
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, python: "3.10" }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, python: "3.13" }
          - { target: x86_64-apple-darwin, runner: macos-15-intel, python: "3.13" }
          - { target: aarch64-apple-darwin, runner: macos-15, python: "3.13" }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, python: "3.13" }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    env:
      AWS_ENDPOINT_URL: http://127.0.0.1:5555
      AWS_REGION: us-east-1
      AWS_ACCESS_KEY_ID: fake
      AWS_SECRET_ACCESS_KEY: fake
      AWS_EC2_METADATA_DISABLED: true
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: ${{ matrix.target }}
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install ./*.whl 'moto[server]==5.2.7'
      - run: settle --version
      - name: Upload to an emulator
        shell: python
        run: |
          import boto3, settle_aws
          from moto.server import ThreadedMotoServer

          ThreadedMotoServer("127.0.0.1", 5555).start()
          s3 = boto3.client("s3", region_name="us-east-1")
          s3.create_bucket(Bucket="release")
          settle_aws.s3_put("s3://release/key", data=b"content", timeout=60)
          assert s3.get_object(Bucket="release", Key="key")["Body"].read() == b"content"

  publish:
    name: Attach everything to the release
    needs: [checks, try]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum settle* > SHA256SUMS
      - run: |
          if gh release view "$GITHUB_REF_NAME" > /dev/null 2>&1; then
            gh release upload "$GITHUB_REF_NAME" --clobber settle* SHA256SUMS
          else
            gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes settle* SHA256SUMS
          fi
