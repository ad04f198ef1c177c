description: The scripted agents of `gatewalk demo`. The first fix is incomplete, so the real test fails once.

stages:
  plan:
    say: |
      **Goal.** `median()` gives the middle value of any list of numbers.

      **What I found.** `median.mjs:2` calls `sort()` with no comparator, which orders numbers as text.

      **Steps.** Sort by value, then run the tests.

  implement:
    - say: |
        `median.mjs` now sorts by value.

        IMPLEMENTATION COMPLETE
      write:
        median.mjs: |
          export function median(numbers) {
            const sorted = [...numbers].sort((a, b) => a - b);
            return sorted[Math.floor(sorted.length / 2)];
          }
    - say: |
        The failing test showed a second fault. `median.mjs` now averages the middle pair of an even count.

        IMPLEMENTATION COMPLETE
      write:
        median.mjs: |
          export function median(numbers) {
            const sorted = [...numbers].sort((a, b) => a - b);
            const middle = Math.floor(sorted.length / 2);
            return sorted.length % 2 === 1 ? sorted[middle] : (sorted[middle - 1] + sorted[middle]) / 2;
          }

  review:
    say: |
      The change sorts by value and handles even counts. The tests are untouched.

      VERDICT: PASS
