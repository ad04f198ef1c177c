type: object
required: [outcome, report]
additionalProperties: false
properties:
  outcome:
    description: '"pass" once the task is built. "question" if you need an answer from a person first.'
    enum: [pass, question]
  report: { description: 'What you built, or else your questions.', type: string }
  files_changed: { description: 'Each as "path — what changed".', type: array, items: { type: string } }
  tests_status: { description: 'What you ran, with the numbers that passed and failed.', type: string }
  self_review: { description: 'What you found on reading your own change, and what you did about it.', type: string }
  assumptions: { type: array, items: { type: string } }
  deferred:
    description: All that is still left undone, from earlier rounds too. The pull request lists each entry, so word it to stand alone.
    type: array
    items: { type: string }
