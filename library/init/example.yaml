# A pipeline to try, and then to make your own. Its agents are in agents/ beside it.
#   gatewalk run example "the task" --dry-run    shows the steps and prompts, and spends nothing
#   gatewalk test                                plays example.test.yaml, with no model
name: example
description: Makes a change, has it reviewed, and asks you before it ends.

variables:
  task: null # Given on the command line.

loops:
  repair: 2 # After two repairs, you are asked what to do.

stages:
  - name: build
    agent: example-builder
    task: '{task}'

  # Gatewalk runs the configuration's "checks" itself. A failure goes back with its output.
  - name: check
    type: command
    check: all
    on:
      fail: { goto: build, loop: repair }

  - name: review
    agent: example-reviewer
    task: 'Review the uncommitted change, which was made for this task: {task}'
    verdicts: { pass: 'VERDICT: PASS', fail: 'VERDICT: FAIL' }
    on:
      fail: { goto: build, loop: repair }

  - name: accept
    type: human_gate
    prompt: Accept this change?
    on:
      reject: { goto: build, renew: [repair] }
