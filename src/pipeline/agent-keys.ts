// The keys that an agent stage shares with the pipeline, and with the roles of CCCP's stages.
import { CLI_NAMES } from '../agents/runtimes/index.ts';
import { EFFORTS, filled, list, oneOf } from './fields.ts';

export const modelShape = {
  runtime: oneOf(CLI_NAMES).optional(),
  model: filled.optional(),
  effort: oneOf(EFFORTS).optional(),
};

export const taskShape = { task: filled.optional(), task_file: filled.optional() };

export const dispatchShape = {
  ...modelShape,
  operation: filled.optional(),
  inputs: list(filled).default([]),
  allowed_tools: list(filled).optional(),
  mcp_profile: filled.optional(),
};
