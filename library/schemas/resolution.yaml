type: object
required: [resolution, note]
additionalProperties: false
properties:
  resolution: { enum: [fixed, documented, open] }
  note: { description: 'What you did or, if it is not fixed, why not. One or two sentences for the log.', type: string }
  tests: { description: For a fix. The test files that you added or changed., type: array, items: { type: string } }
