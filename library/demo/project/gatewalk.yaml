checks:
  test: node --test --test-reporter=spec
