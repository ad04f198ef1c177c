import { pipelineJsonSchema } from '../../runs/schema.ts';
import { printJson } from '../terminal.ts';

export const schema = () => printJson(pipelineJsonSchema());
