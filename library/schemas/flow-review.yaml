type: object
required: [outcome, issues, assessment]
properties:
  outcome: { enum: [approve, request_changes, restart_planning, reject] }
  assessment: { description: A few sentences on the whole., type: string }
  issues:
    type: array
    items:
      type: object
      required: [severity, description]
      properties:
        severity: { enum: [critical, major, minor, suggestion] }
        description: { description: 'Where it is, what goes wrong, and the fix.', type: string }
# The outcome must agree with the issues.
allOf:
  - if: { properties: { outcome: { const: approve } } }
    then: { properties: { issues: { items: { properties: { severity: { enum: [minor, suggestion] } } } } } }
  - if: { properties: { outcome: { const: request_changes } } }
    then: { properties: { issues: { contains: { properties: { severity: { enum: [critical, major] } } } } } }
