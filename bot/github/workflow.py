"""The smallest workflow that runs the Action."""

_MINIMAL = """\
name: bot

on:
  issue_comment:
    types: [created]
  pull_request_review_comment:
    types: [created]
  pull_request:
  workflow_dispatch:
    inputs:
      request:
        description: What to change. Leave it empty to work through the task comments.

permissions: {}

jobs:
  bot:
    name: bot
    # This keeps forks' code and strangers' comments off the runner. The Action checks write access itself.
    if: >-
      (!github.event.pull_request || github.event.pull_request.head.repo.full_name == github.repository) &&
      (!github.event.comment || (startsWith(github.event.comment.body, '/bot') &&
      github.event.comment.author_association != 'NONE'))
    runs-on: self-hosted
    timeout-minutes: 60
    permissions:
      contents: write # to push commits
      pull-requests: write # to reply, and to open pull requests
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      # Install what your tests need here. They run without a network.
      - uses: USES
        with:
          request: ${{ inputs.request }}
"""


def minimal_workflow(uses: str) -> str:
    """`uses` names the Action, as in `OWNER/bot@v0.1.0`."""
    return _MINIMAL.replace("USES", uses)
