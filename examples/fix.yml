# Runs the checks on each pull request and, if they fail, lets the bot push what it can fix.
name: checks

on:
  pull_request:

permissions: {}

concurrency:
  group: checks-${{ github.ref }}

jobs:
  checks:
    name: checks
    runs-on: ubuntu-latest
    permissions:
      contents: read # to check out the code
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: make lint test # your own checks

  fix:
    name: bot fix
    needs: checks
    # A fork's code must not reach your runner.
    if: failure() && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    timeout-minutes: 60
    permissions:
      contents: write # to push commits
      pull-requests: write # to reply
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      # Install what your tests and linters need here. They run without a network.
      - uses: OWNER/bot@COMMIT
        with:
          request: fix
