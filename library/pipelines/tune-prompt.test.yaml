description: Every route of tune-prompt.
pipeline: tune-prompt.yaml

variables:
  prompt: . # It must exist in any project. No case reads it.
  cases: tickets.md
  expected: labels.md

cases:
  - name: a prompt that works is left as it is
    stages: { tune:evaluator: '### Overall: PASS' }
    expect:
      path: [tune:start, tune:executor, tune:evaluator]
      prompts: { tune:executor: tickets.md, tune:evaluator: [labels.md, result.md] }

  - name: a miss has the prompt changed, kept and measured again
    stages:
      tune:evaluator: ["Refunds are labelled as bugs.\n\n### Overall: FAIL", '### Overall: PASS']
    expect:
      path: [tune:start, tune:executor, tune:evaluator, tune:adjuster, tune:keep, tune:executor, tune:evaluator]
      prompts: { tune:adjuster: [evaluation-1.md, labels.md] }

  - name: five misses end the run
    stages: { tune:evaluator: '### Overall: FAIL' }
    expect:
      result: failed
      prompts: { tune:executor#5: round 5 of 5 }
