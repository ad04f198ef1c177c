import assert from 'node:assert/strict';
import { test } from 'node:test';
import { median } from './median.mjs';

test('orders by value', () => {
  assert.equal(median([9, 100, 10]), 10);
});

test('averages the middle pair of an even count', () => {
  assert.equal(median([4, 1, 3, 2]), 2.5);
});
