name: Verified edit bot
description: Turns /bot requests and task comments into tested commits, with a local model on a self-hosted runner.

inputs:
  github-token:
    description: Token that may push and write to pull requests.
    default: ${{ github.token }}
  request:
    description: What a workflow_dispatch or schedule run should do, or fix on any run. Default is the task comments.
  shard:
    description: I/N takes the I-th of N shares of the files, for a matrix of runners.
    default: 1/1
  url:
    description: Model server; one ending in /v1 is OpenAI-compatible. Default is to find one on loopback.
  model:
    description: Model name. Default is the best installed local coder model.
  test-cmd:
    description: Shell command that runs the tests. Default is to detect it.
  check-cmd:
    description: A further linter, as a shell command that prints findings with their path and line.
  attempts:
    description: Most attempts at one task.
  max-tasks:
    description: Most tasks in one job.
  require:
    description: Least evidence that is committed, out of passing, exercised and witnessed.
  allow-known-failures:
    description: Set to true to commit although unrelated tests failed before and still do.
  sandbox:
    description: Whether tests run in bubblewrap, out of require (the default), auto and off.
  python:
    description: The Python, 3.11 or later, that the bot is installed with. Tests use the project's own.
    default: python3
  command:
    description: Path of a bot that is installed on the runner. Default is to install the Action's own in every job.

outputs:
  status:
    description: One of done, failed, ignored, refused and error.
    value: ${{ steps.bot.outputs.status }}
  commits:
    description: How many commits were pushed.
    value: ${{ steps.bot.outputs.commits }}
  commit:
    description: The last commit that was pushed, if any.
    value: ${{ steps.bot.outputs.commit }}
  pull-request:
    description: The number of the pull request that the bot opened or replied on, if any.
    value: ${{ steps.bot.outputs.pull-request }}

runs:
  using: composite
  steps:
    - id: bot
      name: Run the bot
      shell: bash
      # With exec, no process is left that has the token in its environment.
      run: exec bash "$GITHUB_ACTION_PATH/hooks/action"
      env:
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_REQUEST: ${{ inputs.request }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_TEST_CMD: ${{ inputs.test-cmd }}
        BOT_CHECK_CMD: ${{ inputs.check-cmd }}
        INPUT_ATTEMPTS: ${{ inputs.attempts }}
        INPUT_MAX_TASKS: ${{ inputs.max-tasks }}
        INPUT_REQUIRE: ${{ inputs.require }}
        INPUT_ALLOW_KNOWN_FAILURES: ${{ inputs.allow-known-failures }}
        INPUT_SANDBOX: ${{ inputs.sandbox }}
        INPUT_PYTHON: ${{ inputs.python }}
        INPUT_COMMAND: ${{ inputs.command }}
