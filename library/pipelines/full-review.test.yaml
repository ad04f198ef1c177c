pipeline: full-review.yaml

stages:
  changes: { say: 2 files differ from develop., outputs: { files: [a.js, b.js], patch: changes.patch } }
  code: &nothing { result: { findings: [] } }
  security: *nothing
  qa: *nothing
  merge: { outputs: { findings: [], serious: [] } }
  verdict: approve

cases:
  - name: it verifies once, and gives all three reviewers the same package
    stages: { checks: { stdout: 41 tests passed } }
    expect:
      path: [changes, checks, code, security, qa, merge, verdict]
      prompts: { code: &package [b.js, 41 tests passed, changes.patch], security: *package, qa: *package }

  - name: an implausible diff costs nothing
    stages: { changes: fail }
    expect: { result: failed, path: [changes] }

  - name: failing checks are shown to the reviewers, and block
    stages: { checks: { exit_code: 1, stdout: expected 5 }, verdict: block }
    expect: { result: failed, prompts: { qa: expected 5 } }

  - name: a request for changes fails the run
    stages: { verdict: request_changes }
    expect: { result: failed }

  - name: it resolves findings when it is asked to, and checks again
    variables: { resolve: true }
    stages:
      merge: { outputs: { serious: [{ id: F1, title: The total drifts }] } }
      fixes.fix: { result: { resolution: fixed, note: Rounded once., tests: [total.test.js] } }
      recheck: fail
      verdict: block
    expect:
      result: failed
      path: [changes, checks, code, security, qa, merge, fixes.fix, fixes.checks, fixes.proof, recheck, verdict]
