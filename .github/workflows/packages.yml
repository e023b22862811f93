# Builds the packages for a tag, tries them, and attaches them to a draft of its release.
name: packages
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
jobs:
  packages:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Build
        run: scripts/package
      - name: Check that the tag is the version
        run: test -f "dist/warpheat-${GITHUB_REF_NAME#v}-linux-x86_64.tar.xz"
      - name: Test
        run: |
          # Ubuntu otherwise refuses the user namespace that the test runs in.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          scripts/test-packages
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          cd dist
          sha256sum warpheat* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file ../CHANGELOG.md ./*
