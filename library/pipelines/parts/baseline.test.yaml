pipeline: baseline.yaml

cases:
  - name: passing checks ask nothing
    expect: { path: [checks] }

  - name: a person may mend the set-up and try again
    stages: { checks: [fail, pass], checks/broken: retry }
    expect: { path: [checks, checks/broken, checks] }

  - name: a person may go on, when the task is to make them pass
    stages: { checks: fail, checks/broken: waive }
    expect: { waivers: [checks] }

  - name: a headless run ends there
    headless: true
    stages: { checks: fail }
    expect: { result: failed, path: [checks, checks/broken] }

  - name: checks that leave files are asked about, and tried again once git ignores those
    stages: { checks: [{ changes: [coverage/index.html] }, pass], checks/out_of_scope: retry }
    expect: { path: [checks, checks/out_of_scope, checks] }

  - name: a person may keep those files
    stages: { checks: { changes: [dist/index.js] }, checks/out_of_scope: waive }
    expect: { waivers: [checks] }

  - name: a headless run does not
    headless: true
    stages: { checks: { changes: [coverage/index.html] } }
    expect: { result: failed, path: [checks, checks/out_of_scope] }
