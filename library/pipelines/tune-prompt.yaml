name: tune-prompt
description: Rewrites a prompt until its results on your cases match the answers that you expect.

# gatewalk run tune-prompt -v prompt=triage.md cases=tickets.md expected=labels.md
# The prompt is changed in place. Each version of it is kept among the run's artifacts.
variables:
  prompt: null
  cases: null
  expected: null

stages:
  - name: tune
    type: autoresearch
    task: Follow the prompt in {prompt} for each case in {cases}.
    inputs: ['{cases}']
    artifact: '{prompt}'
    ground_truth: '{expected}'
    output: '{artifact_dir}/result.md'
    adjuster: { agent: prompt-tuner }
    executor: { agent: prompt-runner }
    evaluator: { agent: evaluator }
    max_iterations: 5
