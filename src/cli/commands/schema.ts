import { configJsonSchema, pipelineJsonSchema } from '../../runs/schema.ts';
import { printJson } from '../terminal.ts';

export const schema = ({ config }: { config?: boolean }) =>
  printJson(config ? configJsonSchema() : pipelineJsonSchema());
