export { configJsonSchema, pipelineJsonSchema } from '../pipeline/json-schema.ts';
