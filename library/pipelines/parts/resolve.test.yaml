pipeline: resolve.yaml

variables:
  findings: '[{ "id": "F1", "title": "The discount is a hundred times too large" }]'

stages:
  fix: { result: { resolution: fixed, note: Divided by 100., tests: [discount.test.js] } }

cases:
  - name: a fix is checked, and its test is tried without it
    expect: { path: [fix, checks, proof], prompts: { fix: a hundred times } }

  - name: what is documented needs no proof
    stages: { fix: { result: { resolution: documented, note: It is meant. } } }
    expect: { path: [fix, checks] }

  - name: what stays open needs nothing
    stages: { fix: { result: { resolution: open, note: It is mistaken. } } }
    expect: { path: [fix] }

  - name: a test that pins nothing goes back once
    stages: { proof: { outcome: fail, say: the checks pass without the fix too } }
    expect:
      path: [fix, checks, proof, fix, checks, proof]
      waivers: [proof]
      prompts: { fix#2: pass without the fix }

  - name: a proof that cannot be made is not the fixer's fault
    stages: { proof: unconfirmed }
    expect: { path: [fix, checks, proof], waivers: [proof] }

  - name: failing checks go back twice, and the fix is then not confirmed
    stages: { checks: fail }
    expect: { path: [fix, checks, fix, checks, fix, checks], waivers: [checks] }

  - name: a fixer is not sent back for checks that failed before it
    variables: { checks_were: fail }
    expect: { path: [fix] }
