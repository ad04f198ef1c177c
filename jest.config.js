export default {
  roots: ['test'],
  testMatch: ['**/*.test.js'],
  modulePathIgnorePatterns: ['test/clis'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023', parser: { syntax: 'typescript' } } }] },
  cacheDirectory: 'node_modules/.cache/jest',
  testTimeout: 90_000,
  // The slow tests mostly wait, so even two cores run three at once.
  maxWorkers: 3,
};
