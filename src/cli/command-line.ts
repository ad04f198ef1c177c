import { Command, InvalidArgumentError, Option } from 'commander';
import ms from 'ms';
import { VERSION } from '../runs/version.ts';

type Handler = (...args: never[]) => unknown;

const RUN_STATUSES = ['running', 'waiting', 'paused', 'passed', 'failed', 'cancelled'];
const STATS_TABLES = ['verdicts', 'checkpoints', 'pipelines', 'stages', 'models', 'days'];

/** A command's code is loaded only when it runs. If it returns a number, that is the exit code. */
const lazy =
  <Name extends string>(load: () => Promise<Record<NoInfer<Name>, Handler>>, name: Name) =>
  async (...args: unknown[]) => {
    const code = await (await load())[name](...(args as never[]));
    if (typeof code === 'number') process.exitCode = code;
  };

const run = () => import('./commands/run.ts');
const preview = () => import('./commands/preview.ts');
const look = () => import('./commands/look.ts');
const control = () => import('./commands/control.ts');
const work = () => import('./commands/work.ts');
const login = () => import('./commands/login.ts');
const schedule = () => import('./commands/schedule.ts');
const operate = () => import('./commands/operate.ts');

function dollars(given: string) {
  const usd = Number(given.replace(/^\$/, ''));
  if (!(usd > 0 && Number.isFinite(usd)))
    throw new InvalidArgumentError('Give an amount above zero, such as 10 or 2.50.');
  return usd;
}

const parser =
  <T>(read: (given: string) => T | undefined | false, advice: string) =>
  (given: string) => {
    const value = read(given);
    if (value === undefined || value === false) throw new InvalidArgumentError(advice);
    return value;
  };
const wholeNumber = parser((given) => /^[1-9]\d{0,3}$/.test(given) && Number(given), 'Give a whole number above zero.');
const duration = parser(
  (given) => /\d\D/.test(given) && ms(given as ms.StringValue),
  'Give a duration, such as 30s or 10m.',
);
const address = parser(
  (given) => /^(?:[\d.]+|\[[\da-f:]+\]):\d+$/.test(given) && given,
  'Give an IP address and a port, such as 127.0.0.1:9464.',
);

export function commandLine() {
  const program = new Command('gatewalk')
    .description('Walks coding agents through a declared pipeline of stages, checks and human gates.')
    .version(VERSION)
    .exitOverride();

  const add = (usage: string, description: string, parent = program) =>
    parent.command(usage).description(description).option('--json', 'print JSON');
  const onRun = (usage: string, description: string) =>
    add(usage, description).option('-r, --run <run>', "any unique prefix of the run's id");
  const answering = (usage: string, description: string) =>
    onRun(usage, description)
      .option('--feedback <text>', 'words for the next agent')
      .option('--gate <id>', 'which gate, when several are open');
  const onPipeline = (usage: string, description: string, parent = program) =>
    add(usage, description, parent)
      .option('-f, --file <file>', "the pipeline's file, in place of its name")
      .option('-d, --project-dir <dir>', 'where the stages work (default: here)')
      .option('-p, --project <name>', "the project's name (default: its folder's)")
      .option('-a, --artifact-dir <dir>', 'where artifacts go')
      .option('-v, --var <name=value...>', 'set variables')
      .option('--var-file <name=file...>', 'set variables from files')
      .option('--task-file <file>', 'read the task from a file')
      .option('--plan <file>', 'a plan that is already written, as the variable "plan"')
      .option('--runtime <name>', 'the agent CLI for agents that name none, such as codex')
      .option('--scenario <file>', 'script the agents from this file, and call no model')
      .addOption(new Option('--workspace <kind>', "in place of the pipeline's own").choices(['in_place', 'worktree']))
      .option('--queue <name>', 'in a fleet, the capability that its worker must have')
      .option('--budget <usd>', 'the most that the run may spend before it asks', dollars)
      .option('--headless', 'answer gates automatically, and never waive');
  const following = (command: Command) =>
    command
      .option('--detach', "print the run's id and leave it going")
      .option('--no-tui', 'print plain lines, with no dashboard');

  program.commandsGroup('Start:');
  following(onPipeline('run [name] [task...]', 'start a pipeline and follow it'))
    .option('--session-id <id>', 'the connected session that the run belongs to')
    .addOption(new Option('--id <id>').hideHelp())
    .option('--dry-run', 'only check it, and show its steps and prompts')
    .action((name, task, options) =>
      (options.dryRun ? lazy(preview, 'dryRun') : lazy(run, 'run'))(name, task, options),
    );
  onPipeline('check [name]', 'find every mistake that can be found without a model').action(
    lazy(() => import('./commands/check.ts'), 'check'),
  );
  following(add('demo', 'fix a bug in a scratch repository'))
    .option('--runtime <name>', 'what plays the agents, such as claude or codex', 'scripted')
    .action(lazy(run, 'demo'));

  program.commandsGroup('Look:');
  add('runs', 'list runs, newest first')
    .addOption(new Option('--status <status>', 'only these').choices(RUN_STATUSES))
    .action(lazy(look, 'runs'));
  onRun('status [run]', "show a run's stages, cost and open gates").action(lazy(look, 'status'));
  onRun('dashboard [run]', 'watch runs in the terminal, and answer their gates')
    .option('-d, --project-dir <dir>', "only this project's runs")
    .addOption(new Option('-p, --project <name>').hideHelp())
    .option('--scope <stage>', 'only this stage, and what is in it')
    .option('--no-tui', 'print plain lines')
    .action(lazy(() => import('./commands/dashboard.ts'), 'dashboard'));
  onRun('logs [run]', 'show what its agents and commands did')
    .option('-f, --follow', 'keep showing until the run ends')
    .option('--stage <name>', 'only this stage or step')
    .action(lazy(look, 'logs'));
  onRun('diff [run]', 'show what it has changed')
    .option('--stage <name>', 'only this stage or step')
    .option('--stat', 'only a summary')
    .action(lazy(work, 'diff'));
  onRun('gates [run]', 'list open gates')
    .option('--signals', "also print a signal for each choice, for Temporal's own CLI and UI")
    .action(lazy(look, 'gates'));
  onRun('wait [run]', 'return when a run ends or needs someone').action(lazy(look, 'wait'));
  add('stats', 'count verdicts, stops, rounds, cost and time over all runs')
    .addOption(
      new Option('--csv [table]', 'print one table as CSV').choices(STATS_TABLES).preset('verdicts').conflicts('json'),
    )
    .option('--pipeline <name>', 'only runs of this pipeline')
    .option('-p, --project <name>', 'only runs of this project')
    .option('--since <when>', 'only runs started since a date, or within a duration such as 7d')
    .option('--scripted', 'count scripted runs too')
    .action(lazy(() => import('./commands/stats.ts'), 'stats'));
  onRun('ui [run]', 'open the web page')
    .option('--port <port>', 'with an outside cluster: the port to serve it on')
    .option('--host <address>', 'with an outside cluster: the address to serve it on (default: 127.0.0.1)')
    .action(lazy(() => import('./commands/ui.ts'), 'ui'));

  program.commandsGroup('Decide:');
  answering('approve [run]', 'answer a gate with "approve"').action(lazy(control, 'approve'));
  answering('reject [run]', 'answer a gate with "reject"').action(lazy(control, 'reject'));
  answering('answer [run] [choice]', 'answer a gate with one of its choices').action(lazy(control, 'answer'));
  onRun('steer [run] [text]', "give guidance to a run's next agent steps").action(lazy(control, 'steer'));
  onRun('pause [run]', 'pause a run once its working steps finish')
    .option('--now', 'stop the working steps')
    .action(lazy(control, 'pause'));
  following(onRun('resume [run]', 'go on with a paused, failed or cancelled run, or follow a live one'))
    // CCCP needs these to find a run. Here its id is enough.
    .addOption(new Option('-p, --project <name>').hideHelp())
    .addOption(new Option('-d, --project-dir <dir>').hideHelp())
    .addOption(new Option('--session-id <id>').hideHelp())
    .option('--from <stage>', 'go back to this stage')
    .addOption(new Option('--frozen', 'use the pipeline as it was, though its files changed').conflicts('reload'))
    .option('--reload', "use the pipeline's files as they are now")
    .option('--budget <usd>', 'a new total for the whole run', dollars)
    .option('--headless', 'answer gates automatically from now on')
    .option('--no-headless', 'ask at gates from now on')
    .action(lazy(run, 'resume'));
  onRun('cancel [run]', 'stop a run and all its processes').action(lazy(control, 'cancel'));

  program.commandsGroup('Finish:');
  onRun('land [run]', "bring a passed run's work onto your branch")
    .option('--squash', 'as one commit')
    .action(lazy(work, 'land'));
  onRun('clean [run]', "remove finished runs' worktrees, and keep their work")
    .option('--dry-run', 'only say which')
    .action(lazy(work, 'clean'));
  add('verify [checks...]', "run the project's checks and the secret scan, with no engine")
    .option('-d, --project-dir <dir>', 'the project (default: here)')
    .option('--base <ref>', 'scan what differs from this')
    .option('--hook', 'act as a Stop hook of Claude Code')
    .action(lazy(() => import('./commands/verify.ts'), 'verify'));

  program.commandsGroup('Author:');
  const adding = (usage: string, description: string) =>
    add(usage, description)
      .option('-d, --project-dir <dir>', 'the project (default: here)')
      .option('--dry-run', 'only say what it would write');
  adding('init', "find the project's checks, and add a configuration, an example and skills").action(
    lazy(() => import('./commands/init.ts'), 'init'),
  );
  adding('examples [names...]', "copy the library's pipelines and agents here, to change them")
    .option('--list', 'only list them')
    .action(lazy(() => import('./commands/examples.ts'), 'examples'));
  add('test [files...]', 'run scripted cases through a pipeline, with no engine and no model')
    .option('-d, --project-dir <dir>', 'the project (default: here)')
    .option('--coverage', 'fail unless the cases take every route and every choice')
    .action(lazy(() => import('./commands/test.ts'), 'test'));
  add('plan [file]', "read a plan's tasks, and check them")
    .option('--template', 'print a plan to fill in')
    .action(lazy(() => import('./commands/plan.ts'), 'plan'));
  add('graph [name]', 'print a pipeline as a Mermaid flowchart')
    .option('-f, --file <file>', "the pipeline's file, in place of its name")
    .option('-d, --project-dir <dir>', 'the project (default: here)')
    .option('-v, --var <name=value...>', 'set variables')
    .action(lazy(preview, 'graph'));
  add('schema', 'print the JSON Schema of a pipeline, for editors')
    .option('--config', 'that of gatewalk.yaml')
    .action(lazy(() => import('./commands/schema.ts'), 'schema'));

  program.commandsGroup('Operate:');
  add('doctor', 'check that this machine can run pipelines').action(
    lazy(() => import('./commands/doctor.ts'), 'doctor'),
  );
  const engine = program.command('engine').description('start, stop or show the embedded engine');
  add('start', 'start it', engine).action(lazy(operate, 'start'));
  add('stop', 'stop it; open runs are kept', engine).action(lazy(operate, 'stop'));
  add('status', 'show its address and processes', engine).action(lazy(operate, 'status'));
  add('install', 'have it start at each login', engine).action(lazy(login, 'install'));
  add('uninstall', 'undo that', engine).action(lazy(login, 'uninstall'));
  const schedules = program.command('schedule').description('start pipelines at set times');
  onPipeline('add [name] [pipeline] [task...]', 'add a schedule', schedules)
    .addOption(new Option('--every <duration>', 'such as 6h').argParser(duration).conflicts('cron'))
    .option('--cron <fields>', 'such as "0 3 * * 1-5", in this machine\'s time zone')
    .option('--overlap', 'start a run even if the last one has not ended')
    .action(lazy(schedule, 'add'));
  add('list', 'list them, with their next times and last runs', schedules).action(lazy(schedule, 'list'));
  add('remove <name>', 'remove one', schedules).action(lazy(schedule, 'remove'));
  schedules.command('turn <name> <time>', { hidden: true }).action(lazy(schedule, 'turn'));
  program
    .command('worker')
    .description('serve runs on the cluster at TEMPORAL_ADDRESS')
    .option('--slots <number>', 'how many agents, and runs, work at once', wholeNumber, 4)
    .option('--queue <name...>', 'the capabilities that it serves (default: default)')
    .option('--transcripts', "share its steps' prompts and output with the fleet")
    .addOption(
      new Option('--drain <duration>', 'how long working steps may go on after SIGTERM')
        .argParser(duration)
        .default(ms('1h'), '1h'),
    )
    .option('--metrics <host:port>', 'serve Prometheus metrics there', address)
    .option('--health <host:port>', 'serve a health check there', address)
    .action(lazy(() => import('./commands/worker.ts'), 'worker'));
  program
    .command('mcp-server')
    .description('serve MCP on standard input and output, for a coding agent')
    .action(lazy(() => import('./commands/mcp-server.ts'), 'mcpServer'));
  return program;
}
