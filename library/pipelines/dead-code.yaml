name: dead-code
description: Reports unused and duplicated code, and deletes nothing.

variables:
  task: the whole project

stages:
  - name: report
    agent: dead-code
    read_only: true
    task: 'Look for dead and duplicated code in {task}'
    output: '{artifact_dir}/dead-code.md'
    show: true
