name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  executable:
    strategy:
      matrix:
        include:
          - { platform: linux-amd64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-amd64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: windows-amd64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci --ignore-scripts --no-audit --no-fund
      - run: npm run build:binary
      - name: Check that the tag is the version
        run: test "v$(build/verdict --version)" = "$GITHUB_REF_NAME"
      - name: Judge the example
        run: |
          report=$(build/verdict check --from examples/troubled-cluster.json --exit-zero)
          grep -F 'did you mean standard?' <<< "$report"
      - name: Pack
        env:
          PLATFORM: ${{ matrix.platform }}
        run: |
          # The executable holds Node, whose licence is beside it on Windows and one folder up elsewhere.
          node_folder=$(dirname "$(command -v node)")
          [ -f "$node_folder/LICENSE" ] || node_folder=$node_folder/..
          cp "$node_folder/LICENSE" build/NODE-LICENSE.txt
          cp LICENSE build/
          tar -czf "verdict-$PLATFORM.tar.gz" -C build .
      - uses: actions/upload-artifact@v4
        with:
          name: verdict-${{ matrix.platform }}
          path: verdict-*.tar.gz
          if-no-files-found: error

  image:
    needs: executable
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Build and push
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          docker buildx build --file deploy/Dockerfile --platform linux/amd64,linux/arm64 \
            --tag "ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}" --push .

  release:
    needs: [executable, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci --ignore-scripts --no-audit --no-fund
      - uses: actions/download-artifact@v4
        with:
          pattern: verdict-*
          path: release
          merge-multiple: true
      - name: Write the checksums and the krew manifest
        run: |
          (cd release && sha256sum verdict-*.tar.gz > checksums.txt)
          node integrations/krew/manifest.js "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$GITHUB_REF_NAME" \
            release/checksums.txt > release/verdict.yaml
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" release/* --draft --verify-tag --generate-notes
