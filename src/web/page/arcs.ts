import type { OutlineStage } from '../../runs/outline.ts';

/** A route between two places of a list. */
export interface Arc {
  from: number;
  to: number;
  outcome: string;
  /** How far from the stages it runs. */
  lane: number;
}

/**
 * Lays out the routes that go back or, with `forward`, those that jump ahead. All routes to one stage share a lane, and
 * so join. Shorter ones are nearer, and no two that lead to different stages overlap.
 */
export function arcsOf(stages: OutlineStage[], direction: 'back' | 'forward'): Arc[] {
  const places = new Map(stages.map(({ name }, place) => [name, place]));
  const routes = stages.flatMap((stage, from) =>
    stage.routes.flatMap(({ goto, outcome }) => {
      const to = typeof goto === 'object' ? places.get(goto.stage) : undefined;
      return to !== undefined && (direction === 'back' ? to <= from : to > from + 1) ? { from, to, outcome } : [];
    }),
  );
  const bundles = [...new Set(routes.map(({ to }) => to))].map((to) => {
    const members = routes.filter((route) => route.to === to);
    const ends = [to, ...members.map(({ from }) => from)];
    return { members, top: Math.min(...ends), bottom: Math.max(...ends), lane: -1 };
  });
  for (const bundle of bundles.sort((a, b) => a.bottom - a.top - (b.bottom - b.top))) {
    const beside = bundles.filter(({ top, bottom }) => top <= bundle.bottom && bottom >= bundle.top);
    bundle.lane = Math.max(...beside.map(({ lane }) => lane)) + 1;
  }
  return bundles.flatMap(({ members, lane }) => members.map((route) => ({ ...route, lane })));
}
