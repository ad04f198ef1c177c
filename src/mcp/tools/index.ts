import { cancel, pause, resume, start, steer } from './control.ts';
import { gateRespond, gateReview, handoffAck } from './gates.ts';
import { runs, sessionIdTool, status, wait } from './look.ts';
import { artifacts, diff, logs } from './read.ts';

export const TOOLS = [
  start,
  wait,
  gateReview,
  gateRespond,
  runs,
  status,
  logs,
  diff,
  artifacts,
  steer,
  pause,
  resume,
  cancel,
  handoffAck,
  sessionIdTool,
];
