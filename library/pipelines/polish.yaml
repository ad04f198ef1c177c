name: polish
description: Checks an existing document's claims, edits it until it is true and clear, and asks you.

# gatewalk run polish -v file=README.md
variables:
  file: null
  task: It must be true, agree with itself, and be clear to a reader who is new to its subject.
  claims: '{artifact_dir}/claims.md'

stages:
  - name: audit
    agent: claim-checker
    task: Check the claims in {file}.
    inputs: ['{file}']
    output: '{claims}'

  - name: polish
    type: loop
    task: Bring {file} up to this standard. {task}
    inputs: ['{file}']
    stages:
      # The editor comes first, because a round's first step is given the evaluation and a person's feedback.
      - name: edit
        agent: editor
        inputs: ['{claims}']
      - name: check
        agent: claim-checker
        task: Check the claims in {file}.
        output: '{claims}'
    evaluator: { agent: evaluator, inputs: ['{claims}'] }
    max_iterations: 3
    on_fail: human_gate
    human_review: true
