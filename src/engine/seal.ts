import { createHmac, timingSafeEqual } from 'node:crypto';
import type { Payload, PayloadCodec } from '@temporalio/common';
import { isRecord } from '../program/own.ts';
import { parseLine } from '../store/line-reader.ts';

const SEAL = 'gatewalk-seal';
const JSON_ENCODING = 'json/plain';

const textOf = (bytes: Uint8Array | null | undefined) => Buffer.from(bytes ?? []).toString();
const json = (value: unknown): Payload => ({
  metadata: { encoding: Buffer.from(JSON_ENCODING) },
  data: Buffer.from(JSON.stringify(value)),
});

/**
 * The embedded server has no authentication, so any account could complete an activity or pose as a worker.
 * Everything of ours is therefore signed, and stays readable in Temporal's UI. What is not signed is cut down
 * to the two things that anyone may say: a ticket's id, which an activity then checks, and "pause now".
 */
export function sealingCodec(secret: string): PayloadCodec {
  const sealOf = ({ metadata, data }: Payload) =>
    createHmac('sha256', secret)
      .update(`${textOf(metadata?.encoding)}\n`)
      .update(Buffer.from(data ?? []))
      .digest();

  function open(payload: Payload): Payload {
    const [given, expected] = [payload.metadata?.[SEAL], sealOf(payload)];
    if (given?.length === expected.length && timingSafeEqual(given, expected)) return payload;
    const value = parseLine(textOf(payload.data));
    const { id, now } = isRecord(value) ? value : {};
    return json({ id: typeof id === 'string' ? id.slice(0, 64) : undefined, now: now === true });
  }

  return {
    encode: async (payloads) =>
      payloads.map((each) => ({ ...each, metadata: { ...each.metadata, [SEAL]: sealOf(each) } })),
    decode: async (payloads) => payloads.map(open),
  };
}

/** For an outside cluster. A signal that cannot be decoded would fail every workflow task after it. */
export const tolerantCodec: PayloadCodec = {
  encode: async (payloads) => payloads,
  decode: async (payloads) =>
    payloads.map((payload) => {
      const encoding = textOf(payload.metadata?.encoding);
      const isSound =
        encoding === 'binary/null' || (encoding === JSON_ENCODING && parseLine(textOf(payload.data)) !== undefined);
      return isSound ? payload : json(null);
    }),
};
