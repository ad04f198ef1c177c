import { Ajv } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import type { JsonSchema } from '../program/specs.ts';

/** Makes a function that says what is wrong with a result, if anything. Throws if the schema itself is invalid. */
export function validatorFor(
  { $schema: draft, ...schema }: JsonSchema,
  onUnknownKeyword?: (keyword: string, known: string[]) => void,
): (value: unknown) => string | undefined {
  const named = typeof draft === 'string' ? draft : '';
  const Dialect = named.includes('2020') ? Ajv2020 : named.includes('2019') ? Ajv2019 : Ajv;
  const warn = (message: unknown) => {
    const keyword = /unknown keyword: "(.*)"/.exec(String(message))?.[1];
    if (keyword) onUnknownKeyword?.(keyword, Object.keys(ajv.RULES.keywords));
  };
  const ajv = new Dialect({
    strict: false,
    strictSchema: 'log',
    allErrors: true,
    logger: { log: warn, warn, error: warn },
  });
  formats.default(ajv);
  const validate = ajv.compile(schema);
  return (value) =>
    validate(value) ? undefined : ajv.errorsText(validate.errors?.slice(0, 20), { dataVar: 'result' });
}
