name: sdd
description: Builds a committed plan task by task, with a spec review and a quality review of each, and opens a pull request.
workspace: worktree

variables:
  plan: null # to have one written: gatewalk run write-plan "the task"
  research: '' # an unfamiliar API or domain, to gather facts about first
  research_file: 'docs/research/{tasks.name}.md'
  concurrency: 4
  pr: true
  # A task may change these besides its own files.
  tests: "*.test.*\n*.spec.*\n*_test.*\ntest_*\n**/test/\n**/tests/\n**/__tests__/"
  gaps: "{{#if build.items.*.implement.deferred}}Known gaps, deferred:\n\n{build.items.*.implement.deferred}{{/if}}"

loops:
  mending: 3

stages:
  - { name: tasks, type: read_plan, file: '{plan}', committed: true }

  - { name: baseline, type: pipeline, file: parts/baseline.yaml }

  - name: facts
    type: group
    when: research != ""
    stages:
      - name: find-facts
        agent: fact-finder
        read_only: true
        task: "Describe what exists, and propose nothing:\n\n{research}\n\nIt is needed for \"{tasks.title}\".\n\n{tasks.context}"
        output: '{project_dir}/{research_file}'
      - { name: commit-facts, type: commit, message: 'Add research for {tasks.title}' }

  - name: build
    type: for_each
    items: tasks.tasks
    concurrency: '{concurrency}'
    on_failure: wait_all
    on: { pass: reverify }
    loops:
      questions:
        max: 0
        prompt: The implementer has a question. Answer it as feedback.
        choices: [answer, abort]
        on: { answer: { goto: implement, conversation: continue } }
      repairs: 3
      spec:
        <<: &deadlock
          max: 5
          same: 3
          prompt: Escalate to settle it yourself with feedback, waive it as a known gap, or redesign the task from clean files.
          choices: [escalate, waive, redesign]
        on:
          escalate: { goto: implement, renew: [spec], conversation: continue }
          redesign: &redesign { goto: implement, reset: true, renew: [repairs, spec, quality], skip: [] }
      quality:
        <<: *deadlock
        on:
          escalate: { goto: implement, renew: [quality], conversation: continue, skip: [spec-review] }
          redesign: *redesign
    stages:
      - name: implement
        agent:
          by: item.stack
          cases:
            java: [java-spring-api, implementer]
            nestjs: [nestjs-api, implementer]
            python: [python-dev, implementer]
            agentic-ai: [agentic-ai-dev, implementer]
            angular: [angular-spa, implementer]
            flutter: [flutter-mobile, implementer]
          default: implementer
        read_only: false
        task: |
          Build this task of a plan. Its text is all here, so do not open the task list: others are building the rest.

          {{block:sdd-task}}
          If it is unclear, ask before you write code. If .claude/skills has a skill for its stack ({item.stack}), read that first.
          Write the test before the code, swallow no error, and read your own change before you hand it over. Pass over any step
          that says to commit: the engine does that.
        scope: ['{{item.files|**}}', '{tests}']
        schema: handoff.yaml
        on:
          question: { goto: implement, loop: questions }

      - name: verify
        type: command
        when: item.verify != ""
        run_from: item.verify
        on:
          fail: { goto: implement, loop: repairs, conversation: continue }

      - name: spec-review
        agent: spec-reviewer
        read_only: true
        task: |
          Check that this task was built as it says.

          {{block:sdd-task}}
          The implementer's handoff:

          {implement.summary}
          {{#if spec-review.findings}}
          If one of these earlier findings still stands, give it in the same words:

          {spec-review.findings}
          {{/if}}
        schema: spec-review.yaml
        on:
          fail: { goto: implement, loop: spec, conversation: continue }

      # It runs when the quality reviewer has raised a concern, and again after each fix for it.
      - name: security
        agent: security-reviewer
        when: quality-review.outcome == security
        read_only: true
        task: |
          A reviewer has raised these concerns about a change. Fail it if one is real, and is not yet mended.

          {quality-review.findings}

          The implementer's handoff:

          {implement.summary}
        verdicts: { pass: 'VERDICT: PASS', fail: 'VERDICT: FAIL' }
        on:
          fail: &polish { goto: implement, loop: quality, conversation: continue, skip: [spec-review] }

      - name: quality-review
        agent:
          by: item.stack
          cases:
            java: [spring-boot-reviewer, spring-reactive-reviewer, code-reviewer]
            nestjs: [nestjs-reviewer, code-reviewer]
            flutter: [riverpod-reviewer, code-reviewer]
            agentic-ai: [agentic-ai-reviewer, code-reviewer]
          default: code-reviewer
        read_only: true
        task: |
          Review the quality of the files that were changed for this task. `git diff HEAD` and `git status` show them. Whether they
          meet the task is settled: if the spec reviewer's handoff says "fail", a person has waived that.

          {{block:sdd-task}}
          The implementer's handoff:

          {implement.summary}

          The spec reviewer's handoff:

          {spec-review.summary}
          {{#if security.summary}}
          The security reviewer's last word, which settles the concerns that it covers:

          {security.summary}
          {{/if}}{{#if quality-review.findings}}
          If one of these earlier findings still stands, give it in the same words:

          {quality-review.findings}
          {{/if}}
        schema: quality-review.yaml
        on:
          fail: *polish
          security: { goto: security, loop: quality }

  # Only a failure below leads here.
  - name: mend
    agent: implementer
    task: |
      The tasks of "{tasks.title}" were built apart, and are now merged. Put right what was found in the whole.

      {tasks.context}

      {{block:decisions}}

  # A later task, or the mending, may have undone an earlier one.
  - name: reverify
    type: for_each
    items: tasks.tasks
    concurrency: 1
    on:
      fail: &mend { goto: mend, loop: mending }
    stages:
      - { name: verify-again, type: command, when: item.verify != "", run_from: item.verify }

  - name: checks
    type: command
    check: all
    on: { fail: *mend }

  - { name: changes, type: read_changes, base: HEAD }

  - name: final-review
    agent: code-reviewer
    read_only: true
    task: |
      The tasks of "{tasks.title}" were built and reviewed one by one. Review the patch as a whole, for what no single review could
      see: interfaces that do not fit, imports of what another task has changed, one thing built twice or named two ways, and edits
      that belong to no task. List each fault as a bullet. The tasks:

      {tasks.tasks.*.title}

      The files that they may change, besides tests:

      {tasks.files}
      {{#if run.waivers}}
      These steps failed, and a person has waived what they found. Do not raise it again:

      {run.waivers}
      {{/if}}
      {{block:decisions}}
    inputs: ['{changes.patch}']
    verdicts: { pass: 'VERDICT: PASS', fail: 'VERDICT: FAIL' }
    on: { fail: *mend }

  - name: commit
    type: commit
    message: "{tasks.title}\n\n{tasks.tasks.*.title}\n\n{gaps}"
    requires: [checks, final-review]
    allow_empty: false
    on:
      stale: { goto: reverify, loop: mending }
      fail: *mend

  - name: pr
    type: pr
    when: pr == true
    optional: true
    title: '{tasks.title}'
    body: "{tasks.tasks.*.title}\n\n{gaps}"
