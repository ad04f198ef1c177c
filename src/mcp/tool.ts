import type { ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import * as z from 'zod';
import type { Session } from '../runs/session.ts';
import type { RunView } from '../runs/view.ts';
import type { Lines } from './text.ts';

/** The one client that a server has, and the runs that are its own. */
export interface Connection {
  sessionId: string;
  /** When it began, in epoch milliseconds. */
  since: number;
  /** Runs that it has resumed, though another started them. */
  adopted: Set<string>;
  /** The gates that it has answered, each as `RUN/GATE`. */
  answered: Set<string>;
}

export const owns = ({ sessionId, adopted }: Connection, view: RunView) =>
  view.sessionId === sessionId || adopted.has(view.id);

export interface Call extends Connection {
  session: Session;
  /** Aborts when the client cancels the call, or leaves. */
  signal: AbortSignal;
  progress(message: string): void;
}

export interface Tool<Shape extends z.ZodRawShape = z.ZodRawShape> {
  name: string;
  description: string;
  annotations: ToolAnnotations;
  input: Shape;
  run(args: z.output<z.ZodObject<Shape>>, call: Call): Lines | Promise<Lines>;
}

export const tool = <Shape extends z.ZodRawShape>(definition: Tool<Shape>): Tool => definition;

export const READS: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };
export const CHANGES: ToolAnnotations = { readOnlyHint: false, destructiveHint: false, openWorldHint: false };
/** It sets agents and commands to work, and they may change files or reach the network. */
export const RELEASES_WORK: ToolAnnotations = { readOnlyHint: false, destructiveHint: true, openWorldHint: true };

export const optionalText = (description: string) => z.string().optional().describe(description);

export const run_id = optionalText("The run's id, or a unique prefix. It may be left out when only one run fits.");
export const gate = optionalText("The gate's id, such as ship#1.");
export const stage = optionalText('Only this stage, or this step.');
export const offset = z.number().int().min(0).default(0).describe('Where to read on, as the last result said.');
