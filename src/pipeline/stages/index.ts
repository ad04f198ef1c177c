import { agent } from './agent.ts';
import { command } from './command.ts';
import { group, parallel } from './containers.ts';
import { humanGate } from './human-gate.ts';
import { commit, pullRequest } from './ship.ts';
import type { StageType } from './stage-type.ts';

export const stageTypes: Record<string, StageType> = {
  agent,
  command,
  human_gate: humanGate,
  commit,
  pr: pullRequest,
  group,
  parallel,
};
