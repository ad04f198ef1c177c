description: Every route of polish.
pipeline: polish.yaml

variables:
  file: . # It must exist in any project. No case reads it.

stages:
  polish:evaluator: '### Overall: PASS'
  polish:review: approve

cases:
  - name: the claims are checked before the edit and after it
    expect:
      path: [audit, polish:edit, polish:check, polish:evaluator, polish:review]
      prompts: { polish:edit: [claims.md, new to its subject], polish:evaluator: claims.md }

  - name: a task sets the standard
    variables: { task: Use British spelling. }
    expect:
      prompts: { polish:edit: Use British spelling., polish:evaluator: Use British spelling. }

  - name: it ends only once a person has answered
    stages: { polish:review: [] }
    expect: { result: waiting }

  - name: a failing evaluation goes back to the editor
    stages:
      polish:evaluator: ["The port is wrong.\n\n### Overall: FAIL", '### Overall: PASS']
    expect:
      prompts: { polish:edit#2: evaluation-1.md }

  - name: a person's feedback goes to the editor
    stages:
      polish:review: [{ choice: reject, feedback: Put the table back. }, approve]
    expect:
      prompts: { polish:edit#2: Put the table back. }

  - name: a rejection with no feedback ends the run
    stages: { polish:review: reject }
    expect: { result: failed }

  - name: after three failing rounds a person may go on without a pass
    stages: { polish:evaluator: '### Overall: FAIL', polish:rounds/escalation: approve }
    expect: { waivers: [polish:evaluator] }

  - name: or have it tried again
    stages:
      polish:evaluator: ['### Overall: FAIL', '### Overall: FAIL', '### Overall: FAIL', '### Overall: PASS']
      polish:rounds/escalation: { choice: reject, feedback: The port is 8080. }
    expect:
      prompts: { polish:edit#4: The port is 8080. }

  - name: or give it up
    stages: { polish:evaluator: '### Overall: FAIL', polish:rounds/escalation: reject }
    expect: { result: failed }
