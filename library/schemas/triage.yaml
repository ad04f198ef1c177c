type: object
required: [trivial, areas]
additionalProperties: false
properties:
  trivial: { type: boolean }
  areas:
    description: One question for each explorer. Empty for a trivial task.
    type: array
    maxItems: 4
    items: { type: string }
