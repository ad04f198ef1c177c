export { pipelineJsonSchema } from '../pipeline/json-schema.ts';
