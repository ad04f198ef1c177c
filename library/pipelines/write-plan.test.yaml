pipeline: write-plan.yaml

variables:
  task: Add refunds.

stages:
  file: { stdout: docs/plans/refunds.md }
  agree: approve

cases:
  - name: a plan is checked before and after a person has seen it
    expect:
      path: [file, plan, validate, agree, revalidate, next-step]
      prompts: { plan: [Add refunds., Context Brief] }

  - name: its problems, and feedback, go back to the planner
    stages:
      validate: [{ outcome: fail, say: Task 2 has no rollback. }, pass]
      agree: [{ choice: reject, feedback: Split task 1. }, approve, approve]
      revalidate: [{ outcome: fail, say: Task 3 is too large. }, pass]
    expect: { prompts: { plan#2: Task 2 has no rollback., plan#3: Split task 1., plan#4: Task 3 is too large. } }

  - name: a plan that stays invalid is put to a person
    stages: { validate: fail, validate/repairs: [retry, waive], revalidate: fail, revalidate/repairs: abort }
    expect: { result: failed, waivers: [validate] }
