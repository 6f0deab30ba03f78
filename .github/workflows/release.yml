name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  release:
    needs: ci
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Check that the tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version package.json)"
      - name: Install what runs the arm64 build
        run: sudo apt-get update && sudo apt-get install -y qemu-user-static libc6-arm64-cross
      - run: npm ci
      - run: npm run release
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/treeward-* dist/SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
