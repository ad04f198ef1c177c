type: object
required: [run_summary, observations, suggestions]
properties:
  run_summary: { type: string }
  observations:
    { description: 'What went wrong or well, each with its evidence.', type: array, items: { type: string } }
  recurring_patterns: { type: array, items: { type: string } }
  suggestions: { type: array, items: { type: string } }
