// A lint rule that holds each folder to what it may import. docs/architecture.md gives the reasons.
import { dirname, relative, resolve } from 'node:path';

const FOUNDATIONS = ['src/program', 'src/store'];
const STEP_WORK = [
  ...FOUNDATIONS,
  'src/templates',
  'src/agents',
  'src/shim',
  'src/workspace',
  'src/guards',
  'src/plans',
  'src/reviews',
  'src/notices',
  'src/fleet',
];
const FRONT_END = ['src/program', 'src/runs'];

/** `packages` is given only where they are limited. `types` may be imported with `import type`. */
const LAYERS = {
  'src/program': { folders: [], packages: [] },
  'src/templates': { folders: ['src/program'], packages: ['fastest-levenshtein'] },
  'src/store': { folders: ['src/program'] },
  'src/guards': { folders: FOUNDATIONS },
  'src/shim': { folders: [...FOUNDATIONS, 'src/guards', 'src/workspace'] },
  'src/workspace': { folders: [...FOUNDATIONS, 'src/guards'] },
  'src/agents': { folders: [...FOUNDATIONS, 'src/templates', 'src/guards'], types: ['src/shim'] },
  'src/fleet': { folders: [...FOUNDATIONS, 'src/guards', 'src/shim', 'src/workspace'] },
  'src/plans': { folders: ['src/program'] },
  'src/reviews': { folders: ['src/program'] },
  'src/notices': { folders: [...FOUNDATIONS, 'src/shim'] },
  'src/pipeline': { folders: [...FOUNDATIONS, 'src/templates', 'src/agents', 'src/plans'] },
  'workflows/interpreter': { folders: ['src/program'], packages: [] },
  workflows: {
    folders: ['src/program', 'workflows/interpreter'],
    types: ['activities'],
    packages: ['@temporalio/workflow', '@temporalio/common'],
  },
  activities: { folders: STEP_WORK },
  'src/engine': { folders: [...FOUNDATIONS, 'src/shim', 'src/fleet', 'activities'] },
  'src/runs': { folders: [...STEP_WORK, 'src/pipeline', 'src/engine', 'workflows/interpreter'] },
  'src/tui': { folders: FRONT_END },
  'src/mcp': { folders: FRONT_END },
  'src/web/page': { folders: ['src/program'], types: ['src/runs', 'src/web'] },
  'src/web': { folders: FRONT_END },
  'src/entries': { folders: [...FOUNDATIONS, 'src/engine', 'src/runs', 'src/web'] },
  'src/cli': { folders: [...FRONT_END, 'src/tui', 'src/mcp', 'src/web'] },
};

const root = resolve(import.meta.dirname, '..');
const layerOf = (path) => Object.keys(LAYERS).find((folder) => relative(root, path).startsWith(`${folder}/`));

function create(context) {
  const layer = layerOf(context.filename);
  if (!layer) return {};
  const { folders, types = [], packages } = LAYERS[layer];

  function check(node) {
    const wanted = node.source?.value;
    if (typeof wanted !== 'string') return;
    const target = wanted.startsWith('.') && layerOf(resolve(dirname(context.filename), wanted));
    const allowed = wanted.startsWith('.')
      ? [layer, ...folders, ...(node.importKind === 'type' ? types : [])].includes(target)
      : (packages?.includes(wanted) ?? true);
    if (!allowed) context.report({ node, message: `${layer} may not import ${target || wanted}.` });
  }
  return {
    ImportDeclaration: check,
    ImportExpression: check,
    ExportNamedDeclaration: check,
    ExportAllDeclaration: check,
  };
}

export default { meta: { name: 'layers' }, rules: { imports: { create } } };
