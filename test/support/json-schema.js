import { Ajv } from 'ajv';

/** Makes a function that lists where a value does not fit the schema. */
export function schemaErrors(schema) {
  const validate = new Ajv({ allowUnionTypes: true, strictTypes: false, allErrors: true }).compile(schema);
  return (value) => (validate(value) ? [] : validate.errors.map((error) => `${error.instancePath} ${error.message}`));
}
