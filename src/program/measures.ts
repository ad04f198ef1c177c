// How every front end words money and time.

export const dollars = (usd: number) => `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;

export function elapsed(ms: number) {
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)}s`;
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 60) return `${minutes}m ${Math.floor(ms / 1000) % 60}s`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h ${minutes % 60}m` : `${Math.floor(minutes / 1440)} days`;
}

export function cost(run: { runtime: string; costUsd: number | null; costComplete: boolean; budgetUsd?: number }) {
  const { runtime, costUsd, costComplete, budgetUsd } = run;
  if (runtime === 'scripted') return 'scripted';
  const spent = costUsd === null ? 'cost unknown' : dollars(costUsd) + (costComplete ? '' : ' + unknown');
  return budgetUsd === undefined ? spent : `${spent} of ${dollars(budgetUsd)}`;
}
