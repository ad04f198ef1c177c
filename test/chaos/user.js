// A person who sees one run through with the CLI, and types a command again when it is killed.
import { ANSWERS } from './job.js';

const MOST_COMMANDS = 60;
/** The only reason for which a run may pause: kills have used up a step's retries. */
const WORN_OUT = /cut off|killed by SIGKILL|ended early \(SIGKILL\)/;

/** Gives the run as it ended, the gates whose answers were confirmed, and what went wrong on the way. */
export async function seeThrough(project, { title, isScripted, signal }) {
  const story = { confirmed: [], reopened: [], resumes: 0, errors: [] };
  let commands = 0;

  /** Gives nothing if the command was killed or gave up. */
  async function attempt(...args) {
    signal.throwIfAborted();
    if (++commands > MOST_COMMANDS) throw new Error(`"${title}" does not end: ${JSON.stringify(story)}`);
    const { code, stdout, stderr } = await project.gw(...args, '--json');
    if (code !== null && stdout) return JSON.parse(stdout);
    // An answer whose command was killed may have been taken since.
    if (code !== null && !stderr.includes('was already answered')) story.errors.push(`${args[0]}: ${stderr.trim()}`);
    return undefined;
  }
  const insist = async (...args) => (await attempt(...args)) ?? insist(...args);

  async function start() {
    const scenario = isScripted ? ['--scenario', 'scenario.yaml'] : [];
    const started = await attempt('run', '-f', 'pipeline.yaml', title, '--detach', ...scenario);
    return (started ?? (await insist('runs')).find((run) => run.title === title))?.id ?? start();
  }

  const id = await start();
  for (;;) {
    const view = await insist('wait', id);
    const gate = view.gates[0]?.id;
    const answer = ANSWERS[gate?.split('/').at(-1)];
    if (view.status === 'paused' && WORN_OUT.test(view.reason?.message)) {
      story.resumes++;
      await attempt('resume', id, '--detach');
    } else if (view.status === 'waiting' && answer) {
      if (story.confirmed.includes(gate)) story.reopened.push(gate);
      const { choice, feedback } = answer;
      if (await attempt('answer', id, choice, '--gate', gate, '--feedback', feedback)) story.confirmed.push(gate);
    } else return { view, ...story };
  }
}
