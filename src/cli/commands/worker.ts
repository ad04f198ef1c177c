import { runWorker } from '../../runs/worker.ts';
import { connect } from '../options.ts';

interface WorkerOptions {
  slots: number;
  queue?: string[];
  transcripts?: boolean;
  drain: number;
  metrics?: string;
  health?: string;
}

export async function worker({ queue = [], drain, transcripts = false, ...settings }: WorkerOptions) {
  await runWorker(await connect(), { ...settings, pools: queue, drainMs: drain, transcripts });
}
