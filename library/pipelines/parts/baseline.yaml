name: baseline
description: Runs the project's checks before any agent does, so that a broken set-up costs nothing.

loops:
  broken:
    max: 0
    prompt: The checks fail before any work has begun. Mend the set-up and retry, or waive this if the task is to make them pass.

stages:
  - name: checks
    type: command
    check: all
    on:
      fail: { goto: checks, loop: broken }
