import { toMermaid } from '../../runs/graph.ts';
import { previewPipeline } from '../../runs/preview.ts';
import { printPreview } from '../format-preview.ts';
import { printProblems } from '../format-problems.ts';
import { toNamedRequest, type PipelineOptions } from '../options.ts';
import { printJson, stderr, stdout } from '../terminal.ts';

export async function dryRun(name: string | undefined, task: string[], options: PipelineOptions) {
  const preview = await previewPipeline(toNamedRequest([name, ...task], options, 'run fix "the task"'));
  if (options.json) return printJson(preview);
  printProblems(stderr, preview.warnings);
  printPreview(stdout, preview);
}

export async function graph(name: string | undefined, options: PipelineOptions) {
  const preview = await previewPipeline(toNamedRequest([name], options, 'graph fix'), { unbound: true });
  const mermaid = toMermaid(preview);
  if (options.json) printJson({ mermaid });
  else stdout.line(mermaid);
}
