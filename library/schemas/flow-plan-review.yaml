type: object
required: [outcome, issues]
properties:
  outcome: { enum: [approve, revise] }
  issues:
    { description: 'What must change, each with its step, evidence and remedy.', type: array, items: { type: string } }
  notes: { description: 'What is worth knowing, and not worth a revision.', type: string }
allOf:
  - if: { properties: { outcome: { const: approve } } }
    then: { properties: { issues: { maxItems: 0 } } }
