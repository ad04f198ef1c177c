name: document
description: Researches, plans and writes a document, revises it until it meets its criteria, and asks you.

# gatewalk run document "A guide to the cache, for new engineers" -v file=docs/cache.md
variables:
  task: null
  file: null
  notes: '{artifact_dir}/research.md'

stages:
  - name: research
    agent: researcher
    task: |
      Gather the facts that a writer will need for this document:

      {task}
    output: '{notes}'

  - name: write
    type: pge
    task: '{task}'
    inputs: ['{notes}']
    planner: { agent: outliner }
    generator: { agent: writer }
    evaluator: { agent: evaluator }
    contract:
      deliverable: '{file}'
      max_iterations: 3
      guidance: The main point comes first. Every statement of fact rests on the research notes or the project.
    on_fail: human_gate
    human_review: true
