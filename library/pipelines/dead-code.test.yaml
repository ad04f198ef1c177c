pipeline: dead-code.yaml

cases:
  - name: it looks at the whole project
    expect: { path: [report], prompts: { report: in the whole project } }

  - name: or at what it is given
    variables: { task: src/billing }
    expect: { prompts: { report: in src/billing } }
