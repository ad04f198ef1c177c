name: pr-summary
description: Describes what differs from the base branch, ready to paste into a pull request.

variables:
  base: '' # default: "base" in gatewalk.yaml, or else the main branch
  task: ''

stages:
  - { name: changes, type: read_changes, base: '{base}', exclude: [PR-REVIEW.md], show: true }

  - name: describe
    agent: pr-summarizer
    when: changes.files != ""
    read_only: true
    task: |
      Describe the change in the patch. Its commits, if it has any, are those after {changes.base}.
      {{#if task}}
      It was made for this task:

      {task}
      {{/if}}
    inputs: ['{changes.patch}']
    output: '{artifact_dir}/summary.md'
    show: true
