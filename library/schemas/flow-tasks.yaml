type: object
required: [tasks]
properties:
  tasks:
    type: array
    minItems: 1
    maxItems: 100
    items:
      type: object
      required: [id, title, description, files, depends_on]
      properties:
        id: { type: string }
        title: { type: string }
        description: { description: 'What to build, and how to tell that it is done.', type: string }
        files: { description: Every file that it writes., type: array, items: { type: string } }
        depends_on: { type: array, items: { type: string } }
