description: Every route of document.
pipeline: document.yaml

variables:
  task: A guide to the cache.
  file: docs/cache.md

stages:
  write:evaluator: '### Overall: PASS'
  write:review: approve

cases:
  - name: a sound draft goes straight through
    expect:
      path: [research, write:planner, write:contract, write:generator, write:evaluator, write:review]
      prompts: { write:planner: research.md, write:generator: [contract.md, docs/cache.md] }

  - name: it ends only once a person has answered
    stages: { write:review: [] }
    expect: { result: waiting }

  - name: a failing evaluation goes back to the writer
    stages:
      write:evaluator: ["Eviction is missing.\n\n### Overall: FAIL", '### Overall: PASS']
    expect:
      prompts: { write:generator#2: evaluation-1.md }

  - name: an evaluation with no verdict fails the run
    stages: { write:evaluator: It reads well. }
    expect: { result: failed }

  - name: a person's feedback goes to the writer
    stages:
      write:review: [{ choice: reject, feedback: Halve it. }, approve]
    expect:
      prompts: { write:generator#2: Halve it. }

  - name: a rejection with no feedback ends the run
    stages: { write:review: reject }
    expect: { result: failed }

  - name: after three failing drafts a person may go on without a pass
    stages: { write:evaluator: '### Overall: FAIL', write:rounds/escalation: approve }
    expect: { waivers: [write:evaluator] }

  - name: or have it tried again
    stages:
      write:evaluator: ['### Overall: FAIL', '### Overall: FAIL', '### Overall: FAIL', '### Overall: PASS']
      write:rounds/escalation: { choice: reject, feedback: Leave out the benchmarks. }
    expect:
      prompts: { write:generator#4: Leave out the benchmarks. }

  - name: or give it up
    stages: { write:evaluator: '### Overall: FAIL', write:rounds/escalation: reject }
    expect: { result: failed }

  - name: a headless run never waives
    headless: true
    stages: { write:evaluator: '### Overall: FAIL' }
    expect: { result: failed }
