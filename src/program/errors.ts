/** Thrown when a person can put the matter right. Its message is shown as it is, with no stack trace. */
export class GatewalkError extends Error {}

/** Thrown for bad usage or an invalid pipeline, before anything has started. */
export class UsageError extends GatewalkError {}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

export const hasCode = (error: unknown, ...codes: string[]) =>
  typeof error === 'object' && error !== null && 'code' in error && codes.includes(String(error.code));
