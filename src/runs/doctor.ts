import { statfs } from 'node:fs/promises';
import { ask } from '../agents/runtimes/installed.ts';
import { findTemporal } from '../engine/temporal-binary.ts';
import { TEMPORAL_VERSION } from '../engine/temporal-install.ts';
import { readConfig } from '../pipeline/config.ts';
import { createSources } from '../pipeline/sources.ts';
import { messageOf } from '../program/errors.ts';
import { checkPipelines } from './check.ts';
import { examineRuntimes } from './doctor-runtimes.ts';
import { engineStatus } from './operate.ts';
import { unofferedModels } from './pinned-models.ts';
import { pipelinesIn } from './request.ts';
import type { Session } from './session.ts';

export interface Finding {
  name: string;
  status: 'ok' | 'warning' | 'error';
  message: string;
}

type Check = (session: Session) => Promise<[Finding['status'], string]>;

const checks: Record<string, Check> = {
  node: async () => ['ok', process.version],

  async git({ env }) {
    const { stdout: version } = await ask('git', ['--version'], env);
    return version
      ? ['ok', version]
      : ['warning', 'Not on PATH, so runs take no snapshots, and cannot have worktrees or commit.'];
  },

  async models({ env }) {
    const { offer, pins } = unofferedModels(process.cwd(), env);
    if (!offer) return ['ok', "Claude Code's settings offer every model."];
    const list = `availableModels in ${offer.files.join(' and ')}`;
    if (pins.length === 0) return ['ok', `Every pinned model is among the ${list}.`];
    const lines = pins.map(({ file, model, alias }) => `${file}: ${model}${alias ? ` (models.${alias})` : ''}`);
    const advice = `These are not among the ${list}, so claude would use another model. Change them, or add them there:`;
    return ['warning', [advice, ...lines].join('\n')];
  },

  async home({ home }) {
    const { bavail, bsize } = await statfs(home.dir);
    const freeGb = (bavail * bsize) / 2 ** 30;
    return [freeGb < 1 ? 'warning' : 'ok', `${home.dir}, with ${freeGb.toFixed(1)} GB free`];
  },

  async temporal(session) {
    const { running, address } = await engineStatus(session);
    if (session.cluster.isOutside) {
      const { hasWorker } = await import('../engine/client.ts');
      const isServed = await session.cluster.call((client) => hasWorker(client, session.home.queue));
      return isServed
        ? ['ok', `${address}, with a worker`]
        : ['warning', `${address} has no worker. Run: gatewalk worker`];
    }
    const binary = await findTemporal(session.home.dir, session.env);
    if (!binary) return ['ok', `Not installed yet. The first run installs ${TEMPORAL_VERSION}.`];
    return [
      'ok',
      `server ${binary.server} in ${binary.path}, ${running ? `running at ${address}` : 'started when needed'}`,
    ];
  },

  async project() {
    const sources = createSources();
    readConfig(process.cwd(), sources);
    const [problem] = sources.problems();
    if (problem) return ['error', `${problem.file}:${problem.line}  ${problem.message}`];
    if (pipelinesIn('pipelines').length === 0) return ['ok', 'No pipelines of its own in ./pipelines.'];
    const results = checkPipelines({});
    const invalid = results.filter(({ valid }) => !valid).length;
    return invalid > 0
      ? ['error', `${invalid} of ${results.length} pipelines are invalid. Run: gatewalk check`]
      : ['ok', 'Its pipelines are valid.'];
  },
};

/** Looks at all that a run needs. It starts and installs nothing, and calls no model. */
export async function examine(session: Session): Promise<Finding[]> {
  const findings = Object.entries(checks).map(async ([name, check]) => {
    const [status, message] = await check(session).catch((error: unknown) => ['error', messageOf(error)] as const);
    return { name, status, message };
  });
  const [own, ofRuntimes] = await Promise.all([Promise.all(findings), examineRuntimes(session.env)]);
  return own.toSpliced(
    own.findIndex(({ name }) => name === 'models'),
    0,
    ...ofRuntimes,
  );
}
