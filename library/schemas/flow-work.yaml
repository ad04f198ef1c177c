type: object
required: [outcome, notes]
properties:
  outcome: { description: '"blocked" if you cannot go on without a person.', enum: [pass, blocked] }
  notes: { description: 'What you did and decided, or else what you need.', type: string }
  files_changed: { type: array, items: { type: string } }
  tests_added: { type: array, items: { type: string } }
