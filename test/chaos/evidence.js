// What a run has left behind, and the checks that compare it with what an undisturbed run leaves.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { statuses } from '../support/world.js';
import { subjectOf } from './job.js';

export const linesOf = (path) => (existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : []);

function tally(names) {
  const counts = {};
  for (const name of names) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}

/** A `claude` that was killed before it saved its conversation is followed by one that only says so. */
const hasStarted = (dir) =>
  existsSync(join(dir, 'output.log')) && !linesOf(join(dir, 'exit.json')).join().includes('No conversation found');

function launchesIn(steps) {
  const claims = readdirSync(steps, { recursive: true }).filter((path) => basename(path) === 'claim.json');
  return claims.map((path) => ({
    ...JSON.parse(readFileSync(join(steps, path), 'utf8')),
    step: dirname(dirname(path)),
    hasStarted: hasStarted(join(steps, dirname(path))),
  }));
}

export function gather({ world, project, story, kills, processes }) {
  const { id, status, reason, waivers, branch, workspace, artifactDir } = story.view;
  const dir = join(world.store, 'runs', id);
  const launches = launchesIn(join(dir, 'steps'));
  const wasHit = ({ shim, mark }) =>
    kills.some(({ kind, pid, launch }) => (kind === 'shim' ? pid === shim.pid : launch === mark));
  const answers = linesOf(join(dir, 'record.jsonl'))
    .filter((line) => line.includes('"gate_answered"'))
    .map((line) => JSON.parse(line));
  const stepsOf = (some) => tally(some.map(({ step }) => step));
  return {
    result: { status, reason, waivers, stages: statuses(story.view) },
    tree: {
      committed: project.git('rev-parse', `${branch}^{tree}`),
      commits: project.git('rev-list', '--count', `main..${branch}`),
      uncommitted: existsSync(workspace) && project.git('-C', workspace, 'status', '--porcelain'),
    },
    work: {
      processes: stepsOf(launches.filter((launch) => launch.hasStarted)),
      'ledger lines': tally(linesOf(join(artifactDir, 'ledger'))),
      'model requests': stepsOf(project.requests.map(subjectOf).filter(({ run }) => run === id)),
    },
    hits: stepsOf(launches.filter(wasHit)),
    answers: {
      taken: [...new Set(answers.map(({ step, choice, data }) => `${step} ${choice} ${data}`))],
      reopened: story.reopened,
    },
    left: processes.filter(({ run }) => run === id).map(({ command }) => command),
  };
}

const same = (key) => (run, calm) =>
  isDeepStrictEqual(run[key], calm[key]) ? [] : [`${JSON.stringify(run[key])}, and not ${JSON.stringify(calm[key])}`];

/** A step may be done once more for each of its own processes that was killed. No other kill excuses anything. */
function repeats({ work, hits }, calm) {
  return Object.entries(work).flatMap(([measure, counts]) =>
    Object.entries(counts)
      .map(([step, count]) => ({ step, count, most: (calm.work[measure][step] ?? 0) * (1 + (hits[step] ?? 0)) }))
      .filter(({ count, most }) => count > most)
      .map(({ step, count, most }) => `${step} has ${count} ${measure}, and may have ${most}`),
  );
}

/** Each gives what is wrong with a run. */
export const CHECKS = {
  'the result is that of an undisturbed run': same('result'),
  'so are the tree and the commit': same('tree'),
  'no finished step is repeated': repeats,
  'no answer is lost': same('answers'),
  'no process is left': ({ left }) => left,
};

export const REPLAYS = 'every history replays';
