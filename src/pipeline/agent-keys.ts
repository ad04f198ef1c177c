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
  // To CCCP an empty list is every tool, and to a reader it is none.
  allowed_tools: list(filled)
    .refine(
      (tools) => tools.length > 0,
      'An empty list could mean no tools, or all. Name some, remove this key, or give the agent\'s file "tools: []" for none.',
    )
    .optional(),
  mcp_profile: filled.optional(),
};
