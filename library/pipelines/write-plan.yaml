name: write-plan
description: Writes a plan that sdd can build into docs/plans, and checks it as sdd will.

variables:
  task: null

loops:
  repairs: 3

stages:
  - name: file
    type: command
    env_files: { TASK: '{task}' }
    run: |
      # choose the plan's file
      words=$(head -c 300 "$TASK" | LC_ALL=C tr -cs 'A-Za-z0-9' '-' | tr 'A-Z' 'a-z' | cut -c1-50 | sed 's/^-//; s/-$//')
      name="docs/plans/$(date +%F)-${words:-plan}"
      [ ! -e "$name.md" ] || name="$name-$GATEWALK_RUN"
      echo "$name.md"

  - name: plan
    agent: planner
    read_only: true
    task: |
      Plan this work as tasks:

      {task}

      Each task goes to an agent that sees no other, so it must stand alone. Tasks that share no file and no dependency are built at
      the same time. Each verification command will be run as it is, and must exit with 0 only when its task is done.
      {{#if plan.summary}}
      Start from {file.stdout}, and keep any edits that a person has made there.
      {{/if}}
      Your final message is the plan alone, in this form, with every placeholder filled in:

      {{block:plan-template}}
    output: '{project_dir}/{file.stdout}'

  - name: validate
    type: read_plan
    file: '{file.stdout}'
    on:
      fail: &repair { goto: plan, loop: repairs, conversation: continue }

  - name: agree
    type: human_gate
    prompt: Keep this plan? You may edit it first. Read its verification commands, as sdd will run them.
    artifacts: ['{file.stdout}']
    on:
      reject: { goto: plan, renew: [repairs], conversation: continue }

  - { name: revalidate, type: read_plan, file: '{file.stdout}', on: { fail: *repair } }

  - name: next-step
    type: command
    env: { PLAN: '{file.stdout}' }
    run: 'echo "Commit the plan, and then: gatewalk run sdd --plan $PLAN"'
    show: true
