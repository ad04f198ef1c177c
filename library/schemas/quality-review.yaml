type: object
required: [outcome, findings]
additionalProperties: false
properties:
  outcome:
    description: '"approve" if you have no findings. "security" if one of them concerns security. Otherwise "fail".'
    enum: [approve, fail, security]
  findings:
    description: What must be put right before the task is done, each as "file:line — what goes wrong, and the fix".
    type: array
    items: { type: string }
  notes: { description: 'What is worth knowing, and not worth another round.', type: string }
allOf:
  - if: { properties: { outcome: { const: approve } } }
    then: { properties: { findings: { maxItems: 0 } } }
