# Works through all task comments every night on four runners, and opens one pull request.
name: bot nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: bot-nightly

jobs:
  bot:
    name: bot ${{ matrix.shard }}/4
    strategy:
      fail-fast: false # a task that fails on one runner must not cancel the others
      matrix:
        shard: [1, 2, 3, 4]
    runs-on: self-hosted
    timeout-minutes: 120
    permissions:
      contents: write # to push the new branch
      pull-requests: write # to open the pull request, and to reply
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      # Install what your tests need here. They run without a network.
      - uses: OWNER/bot@COMMIT
        with:
          shard: ${{ matrix.shard }}/4
          max-tasks: 20
