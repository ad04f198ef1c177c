import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { CHECK_TIMEOUTS, type HandoffSpec } from '../../src/program/specs.ts';
import { conclusionOf } from '../../src/shim/script-job.ts';
import { shortDigestOf } from '../../src/store/digest.ts';
import { builtFile } from '../../src/store/package.ts';
import { render, renderPath } from '../../src/templates/render.ts';
import { cutShort, launchOnce, outcomeOf, type Work } from '../process-step.ts';
import { stepEnvironment } from '../step-context.ts';

/** Pipelines that hand off to one another would otherwise be a cycle with no limit. */
const MAX_CHAIN = 20;

/** Starts the next run as a user would. Its id follows from this step's, so a retry finds it and starts no other. */
export const handoff: Work<HandoffSpec> = {
  label: () => 'gatewalk run',
  run(step, attend) {
    const { spec, store, values, call, manifest, context, env } = step;
    const id = shortDigestOf([call.run, call.id]).slice(0, 12);
    const chain = Number(env.GATEWALK_HANDOFFS ?? 0) + 1;
    return launchOnce(step, attend, {
      async plan() {
        if (context.scenario)
          return { end: { ending: await outcomeOf(store, 'pass', 'A scripted run starts no other.') } };
        return chain > MAX_CHAIN
          ? { end: { ending: await outcomeOf(store, 'fail', `${MAX_CHAIN} handoffs have followed one another.`) } }
          : {};
      },
      async job(_, dir) {
        const variables = Object.entries(spec.variables).map(async ([name, template], index) => {
          await writeFile(join(dir, `value-${index}`), render(template, values));
          return `--var-file=${name}=${join(dir, `value-${index}`)}`;
        });
        const launch = await store.get<{ project?: string; runtime?: string }>(manifest.launch);
        const project = spec.project ? render(spec.project, values) : launch.project;
        const options = [
          `--file=${resolve(manifest.projectDir, renderPath(spec.file, values))}`,
          ...(project ? [`--project=${project}`] : []),
          ...(launch.runtime ? [`--runtime=${launch.runtime}`] : []),
          ...(call.headless ? ['--headless'] : []),
        ];
        return {
          command: process.execPath,
          args: [
            builtFile('gatewalk.cjs'),
            'run',
            '--detach',
            `--id=${id}`,
            ...options,
            ...(await Promise.all(variables)),
          ],
          cwd: manifest.projectDir,
          env: { ...stepEnvironment(step), ...step.engineEnv, GATEWALK_HANDOFFS: String(chain) },
          timeouts: CHECK_TIMEOUTS,
        };
      },
      async judge(_, exit) {
        const { code, output } = conclusionOf(exit);
        const outcome = () =>
          code === 0 ? outcomeOf(store, 'pass', `Started run ${id}.`, { run: id }) : outcomeOf(store, 'fail', output);
        return { ending: await (cutShort(store, exit) ?? outcome()) };
      },
    });
  },
};
