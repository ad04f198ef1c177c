name: baseline
description: Runs the project's checks before any agent does, so that a broken set-up costs nothing.

loops:
  broken:
    max: 0
    prompt: The checks fail before any work has begun. Mend the set-up and retry, or waive this if the task is to make them pass.
  out_of_scope:
    max: 0
    prompt: >-
      The checks write files that git does not ignore, which would be committed as this run's work.
      Add them to .git/info/exclude and retry, or abort and commit a .gitignore. Waive only if they belong in the commit.

stages:
  - name: checks
    type: command
    check: all
    scope: []
    on:
      fail: { goto: checks, loop: broken }
