/** Linux refuses a single variable of 128 KiB, name included. */
const MAX_BYTES = 130_000;

/** Says why a value cannot be put into a process's environment, if so. */
export function envValueProblem(name: string, value: string): string | undefined {
  const instead = `Move ${name} from "env" to "env_files", which gives the command the path of a file that holds it.`;
  if (value.includes('\0')) return `The value of ${name} holds a NUL byte. ${instead}`;
  const bytes = Buffer.byteLength(value);
  return bytes > MAX_BYTES
    ? `The value of ${name} is ${bytes} bytes, and a variable holds ${MAX_BYTES}. ${instead}`
    : undefined;
}
