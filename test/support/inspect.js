import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { compileOnly, dispatchBound, memoryStore } from '../../src/runs/inspect.ts';
import { listItems } from '../../src/templates/items.ts';
import { scratchDir, writeFiles } from './scratch.js';

/** Compiles a pipeline as `check` does. `itemsOf` gives the literal items that a call is to list. */
export function inspect(pipeline, request) {
  const projectDir = scratchDir();
  try {
    writeFiles(projectDir, { 'pipeline.yaml': pipeline, 'agents/worker.md': 'You work.' });
    const file = join(projectDir, 'pipeline.yaml');
    const { compiled, problems } = compileOnly({ ...request, pipeline: file, projectDir }, { unbound: true });
    if (!compiled) return { problems };
    const store = memoryStore(compiled);
    const itemsOf = ({ node }) =>
      listItems(store.get(node.spec), {}).items.map(({ value, ...item }) => ({ ...item, data: store.put(value) }));
    return { compiled, program: compiled.program, bound: dispatchBound(compiled), itemsOf };
  } finally {
    rmSync(projectDir, { recursive: true });
  }
}
