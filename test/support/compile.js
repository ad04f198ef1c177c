import { rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { compile } from '../../src/pipeline/compile.ts';
import { digestOf } from '../../src/store/digest.ts';
import { scratchDir, writeFiles } from './scratch.js';

/** Compiles a pipeline in a scratch project that has the agent `worker`. */
export function compileProject(pipeline, { files, file: entry = 'pipeline.yaml', ...options } = {}) {
  const projectDir = scratchDir();
  try {
    writeFiles(projectDir, { [entry]: pipeline, 'agents/worker.md': 'You work.', ...files });
    const scenario = options.scenario && join(projectDir, options.scenario);
    const given = {
      file: join(projectDir, entry),
      projectDir,
      project: undefined,
      variables: {},
      ...options,
      scenario,
    };
    const { compiled, problems } = compile({ ...given, ownArtifactDir: '/artifacts' });
    const values = new Map(compiled?.values.map((value) => [digestOf(JSON.stringify(value)), value]));
    const lines = (severity) =>
      problems
        .filter((problem) => problem.severity === severity)
        .map(
          ({ file, line, message }) =>
            `${relative(projectDir, file)}:${line} ${message.replaceAll(`${projectDir}/`, '')}`,
        );
    return {
      program: compiled?.program,
      context: compiled?.context,
      spec: (index) => values.get(compiled.program.main.stages[index].node.spec),
      budgetUsd: compiled?.budgetUsd,
      sources: compiled && Object.keys(values.get(compiled.program.sources)).map((path) => relative(projectDir, path)),
      errors: lines('error'),
      warnings: lines('warning'),
    };
  } finally {
    rmSync(projectDir, { recursive: true });
  }
}
