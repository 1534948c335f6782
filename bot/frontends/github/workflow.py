"""The smallest workflow that runs the Action."""

_MINIMAL = """\
name: bot

on:
  # Anyone can comment, so the Action checks write access and refuses forks before it fetches any code.
  issue_comment: # zizmor: ignore[dangerous-triggers]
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
    # Without this, the steps before the Action's would run on a fork's code.
    if: >-
      (!github.event.pull_request || github.event.pull_request.head.repo.full_name == github.repository) &&
      (!github.event.comment || startsWith(github.event.comment.body, '/bot'))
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
    """`uses` names the Action, as in `OWNER/bot@COMMIT`."""
    return _MINIMAL.replace("USES", uses)
