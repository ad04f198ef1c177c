type: object
required: [rule, reason]
additionalProperties: false
properties:
  rule:
    description: One sentence for CLAUDE.md, on one line. Empty if the run teaches nothing that will come up again.
    type: string
    maxLength: 400
    pattern: '^[^\r\n]*$'
  reason: { description: The corrections that it would have prevented., type: string }
