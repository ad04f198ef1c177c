# Run with: gatewalk test. Agents, commands and people are scripted, so it calls no model.
pipeline: example.yaml

variables:
  task: Add a greeting.

# For every case that says nothing else. A step that is not named passes.
stages:
  review: 'VERDICT: PASS'
  accept: approve

cases:
  - name: sound work goes straight through
    expect:
      path: [build, check, review, accept]

  - name: a failing check goes back with its output
    stages:
      check: [{ exit_code: 1, stdout: no such greeting }, pass]
    expect:
      prompts: { build#2: no such greeting }

  - name: a failing review goes back with its findings
    stages:
      review: ["- An empty name crashes it.\n\nVERDICT: FAIL", 'VERDICT: PASS']
    expect:
      prompts: { build#2: An empty name crashes it. }

  - name: after two repairs a person is asked
    stages: { review: 'VERDICT: FAIL' }
    expect:
      result: waiting
      path: [build, check, review, build, check, review, build, check, review, review/repair]

  - name: a rejection goes back with its feedback
    stages:
      accept: [{ choice: reject, feedback: Make it shorter. }, approve]
    expect:
      prompts: { build#2: Make it shorter. }
