- id: bot-apply
  name: bot apply
  description: Does the staged tasks that are addressed to the bot, and stops the commit for review.
  entry: bot hook
  language: python
  types: [text]
  stages: [pre-commit, manual]
  require_serial: true
  verbose: true # a task that fails lets the commit pass, and its reason must still show
  minimum_pre_commit_version: "3.2.0"
- id: bot-fix
  name: bot fix
  description: Fixes the staged files' failing tests and findings, and stops the commit for review.
  entry: bot hook --fix
  language: python
  types: [text]
  stages: [pre-commit, manual]
  require_serial: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: bot-check
  name: bot check
  description: Fails while staged files hold tasks that are addressed to the bot. Needs no model.
  entry: bot hook --check
  language: python
  types: [text]
  stages: [pre-commit, manual]
  require_serial: true
  minimum_pre_commit_version: "3.2.0"
