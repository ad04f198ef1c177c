name: resolve
description: Takes a review's findings one at a time. A fix needs a test that fails without it, and the engine tries that.

variables:
  findings: null
  checks_were: pass # where they failed already, no fix can be checked

stages:
  - name: each
    type: for_each
    items: '{findings}'
    concurrency: 1
    # Once either is spent, the log has the finding as open.
    loops:
      repairs: { max: 2, exhausted: continue }
      proofs: { max: 1, exhausted: continue }
    stages:
      - name: fix
        agent: implementer
        task: |
          Resolve this finding of a review, and no other:

          {item}

          See first whether it is true of the code as it is now. Keep the fixes and tests of earlier findings. Then do one of these:

          - "fixed": write a test that fails because of it, in a file apart from the fix, and mend its cause. The engine will run
            that test without your fix, and it must fail there.
          - "documented": the behaviour is meant. Say so where the next reader of the code will look.
          - "open": it is mistaken, already gone, or needs a person's decision. Change nothing.
        schema: resolution.yaml

      - name: checks
        type: command
        check: all
        when: [fix.resolution != open, checks_were == pass]
        on:
          fail: { goto: fix, loop: repairs, conversation: continue }

      - name: proof
        type: confirm_fix
        when: [fix.resolution == fixed, checks.status == passed]
        fix: fix
        tests: fix.tests
        on:
          fail: { goto: fix, loop: proofs, conversation: continue }
          unconfirmed: next
