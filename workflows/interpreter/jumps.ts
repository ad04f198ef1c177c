import { own } from '../../src/program/own.ts';
import { advances, type Route, type Sequence, type Stage } from '../../src/program/program.ts';
import { loopOf } from './sequence.ts';

/** A route, by the places in its list that it joins. */
export interface Jump {
  from: number;
  to: number;
  route: Route;
}

/** The places that a run can get to with no person answering, and the jumps that it can take there. */
export function unattendedWalk(list: Sequence) {
  const places = new Map(list.stages.map(({ name }, index) => [name, index]));
  const skippable = new Set(list.stages.flatMap(({ on }) => Object.values(on).flatMap(({ skip = [] }) => skip)));
  const reached = new Set([0]);
  const jumps: Jump[] = [];
  for (const from of reached) {
    const stage = list.stages[from];
    if (!stage) continue;
    const { routes, goesOn } = waysOut(stage);
    const isLetThrough = routes.some(({ loop }) => loop !== undefined && loopOf(list, loop).exhausted === 'continue');
    if (goesOn || isLetThrough || stage.when || skippable.has(stage.name)) reached.add(from + 1);
    for (const route of routes) {
      const { goto, loop } = route;
      const to = typeof goto === 'object' ? places.get(goto.stage) : goto === 'next' ? from + 1 : undefined;
      // A jump back with no loop leaves a gate, and the compiler refuses a headless run that would take it.
      if (to === undefined || (to <= from && loop === undefined)) continue;
      jumps.push({ from, to, route });
      reached.add(to);
    }
  }
  return { reached, jumps, places };
}

function waysOut({ node, on }: Stage): { routes: Route[]; goesOn: boolean } {
  if (node.kind !== 'gate') return { routes: Object.values(on), goesOn: true };
  const [route, atTimeout] = [node.headless, node.timeout?.choice].map((choice) => own(on, choice ?? ''));
  return {
    routes: [...new Set([route ?? [], atTimeout ?? []].flat())],
    goesOn: !route && advances(node.headless ?? ''),
  };
}

/** For each loop, its jumps back, and how often they can be taken in all: its limit, and that again for each renewal. */
export function allowances(list: Sequence, jumps: Jump[]): { back: Jump[]; most: number }[] {
  const backward = jumps.filter(({ from, to }) => to <= from);
  const renewers = jumps.filter(({ route }) => route.renew);
  const nameOf = ({ route }: Jump) => route.loop ?? '';
  // Stands in where loops renew one another. It holds for any list that the compiler has found to be bounded.
  const ceiling = backward.reduce((product, jump) => product * (loopOf(list, nameOf(jump)).max + 1), 1);
  const known = new Map<string, number>();

  function allowance(name: string): number {
    const { max } = loopOf(list, name);
    const found = max && known.get(name);
    if (found !== undefined) return found;
    known.set(name, ceiling);
    let renewals = 0;
    const spent = new Set<string>();
    for (const renewer of renewers.filter(({ route }) => route.renew?.includes(name))) {
      const at = renewer.from;
      if (renewer.to <= at) spent.add(nameOf(renewer));
      else {
        // A jump forward can be taken as often as its stage runs.
        renewals += 1;
        const around = backward.filter(({ from, to }) => to <= at && at <= from);
        for (const other of new Set(around.map(nameOf))) renewals += allowance(other);
      }
    }
    for (const other of spent) renewals += allowance(other);
    const most = Math.min(ceiling, max * (1 + renewals));
    known.set(name, most);
    return most;
  }

  return [...new Set(backward.map(nameOf))].map((name) => ({
    back: backward.filter((jump) => nameOf(jump) === name),
    most: allowance(name),
  }));
}
