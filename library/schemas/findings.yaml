type: object
required: [findings]
additionalProperties: false
properties:
  findings:
    type: array
    maxItems: 50
    items:
      type: object
      required: [severity, title]
      additionalProperties: false
      properties:
        severity:
          description: >-
            blocker: wrong data, lost data, a hole in security, or a main path that fails. major: a wrong result that users will
            meet. minor: a rare or mild fault, or a missing test. nit: nothing goes wrong.
          enum: [blocker, major, minor, nit]
        title: { description: The fault in one line., type: string }
        file: { description: From the project's folder., type: string }
        line: { description: In the file as it is now., type: integer }
        entry_state: { description: The data and settings that must be in place., type: string }
        trigger: { description: 'The call or input, with real values.', type: string }
        wrong_outcome: { description: 'What happens, and what should.', type: string }
        fix: { type: string }
