type: object
required: [approach, tasks_outline, test_strategy]
properties:
  approach: { description: 'The goal, the facts that the plan rests on, the design and its risks.', type: string }
  tasks_outline:
    type: array
    minItems: 1
    items:
      type: object
      required: [title, description]
      properties: { title: { type: string }, description: { type: string } }
  test_strategy: { type: string }
