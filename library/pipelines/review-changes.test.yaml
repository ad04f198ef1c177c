pipeline: review-changes.yaml

stages:
  changes: { outputs: { files: [a.js], patch: changes.patch } }
  code: { result: { findings: [] } }

cases:
  - name: it is the checks and one reviewer
    stages: { report: approve }
    expect: { path: [changes, checks, code, merge, report] }

  - name: failing checks are shown to the reviewer, and block
    stages: { checks: { exit_code: 1, stdout: expected 5 }, report: block }
    expect: { result: failed, prompts: { code: expected 5 } }
