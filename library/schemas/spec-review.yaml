type: object
required: [outcome, criteria, findings]
additionalProperties: false
properties:
  outcome:
    description: '"pass" only if every criterion is met. Otherwise "fail", and the implementer is given your findings.'
    enum: [pass, fail]
  criteria:
    type: array
    items:
      type: object
      required: [criterion, status, evidence]
      properties:
        criterion: { type: string }
        status: { enum: [met, partly met, not met] }
        evidence: { description: 'The file:line, and what is there.', type: string }
  findings: { description: 'What must be put right, each as "file:line — what".', type: array, items: { type: string } }
  notes: { description: 'What was built and not asked for.', type: string }
# No task passes with an open finding.
allOf:
  - if: { properties: { outcome: { const: pass } } }
    then:
      properties:
        findings: { maxItems: 0 }
        criteria: { items: { properties: { status: { const: met } } } }
