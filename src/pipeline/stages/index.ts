import { agent } from './agent.ts';
import { autoresearch } from './autoresearch.ts';
import { command } from './command.ts';
import { group, parallel } from './containers.ts';
import { forEach } from './for-each.ts';
import { handoff } from './handoff.ts';
import { agentGate, humanGate } from './human-gate.ts';
import { loop } from './loop.ts';
import { ge, pge } from './pge.ts';
import { readPlanStage } from './read-plan.ts';
import { confirmFix, mergeFindings, readChanges, reviewReport } from './review.ts';
import { commit, pullRequest } from './ship.ts';
import type { StageType } from './stage-type.ts';
import { subPipeline } from './sub-pipeline.ts';

export const stageTypes: Record<string, StageType> = {
  agent,
  command,
  human_gate: humanGate,
  agent_gate: agentGate,
  commit,
  pr: pullRequest,
  read_plan: readPlanStage,
  read_changes: readChanges,
  merge_findings: mergeFindings,
  confirm_fix: confirmFix,
  review_report: reviewReport,
  group,
  parallel,
  for_each: forEach,
  pge,
  ge,
  loop,
  autoresearch,
  pipeline: subPipeline,
  pipeline_handoff: handoff,
};
