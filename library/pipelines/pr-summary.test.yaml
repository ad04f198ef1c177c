pipeline: pr-summary.yaml

cases:
  - name: it describes the patch
    stages: { changes: { outputs: { files: [a.js], patch: changes.patch, base: abc123 } } }
    expect: { path: [changes, describe], prompts: { describe: [changes.patch, abc123] } }

  - name: with no change there is nothing to pay for
    stages: { changes: { outputs: { files: [] } } }
    expect: { path: [changes] }
