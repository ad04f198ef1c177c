/** A code span, or a word without the punctuation around it. */
export interface Word {
  text: string;
  quoted: boolean;
}

const EXTENSIONS =
  `astro avsc bash bat bats c cc cfg cjs clj cmake cmd conf cpp cs csproj css csv cts dart dockerfile dot ejs env erb ex exs
  feature fs gif go gql gradle graphql groovy h hbs hcl hpp hs htm html ico ini ipynb j2 java jpeg jpg js json json5 jsonc jsonl
  jsx kt kts less lock lua m md mdc mdx mjs mk mm mod mts nix php pl plist png prisma properties proto ps1 py pyi r rake razor rb
  rs rst sass scala scss sh sln snap sql sum svelte svg swift tex tf tfvars tmpl toml tpl ts tsv tsx txt vue webp xaml xml yaml yml
  zig zsh arb`.split(/\s+/);
const KNOWN_EXTENSION = new RegExp(`[^./]\\.(?:${EXTENSIONS.join('|')}|\\{[\\w,]+\\})$`);
const KNOWN_NAME =
  /^(?:(?:Make|Docker|Container|Gem|Rake|Proc|Just|Jenkins|Pod|Pip|Vagrant|Caddy|Brew)file(?:\.[\w.-]+)?|makefile|justfile|LICENSE|README|CHANGELOG|CODEOWNERS|NOTICE|gradlew|mvnw|\.(?:env|git|eslint|prettier|docker|npm|nvm|editor|babel)[\w.-]*|\.\w+(?:rc|ignore|-versions?))$/;
const KNOWN_FOLDER =
  /^(?:\.[\w-]+|src|lib|apps?|tests?|docs?|bin|cmd|pkg|internal|packages|services|scripts|config|migrations)(?:\/|$)/;
const PRODUCT =
  /^(?:(?:node|next|nuxt|vue|react|express|nest|three|chart|d3|angular|ember|alpine)\.js|(?:process|import\.meta)\.env)$/i;

export function wordsOf(text: string): Word[] {
  const unlinked = text.replace(/\[([^[\]\n]{1,300})\]\([^()\s]{1,300}\)(?![\w/])/g, '$1');
  return [...unlinked.matchAll(/`([^`\n]+)`|(?:\{[^{}\s]*\}|[^\s`,;，、：。（）])+/g)]
    .map(([word, code]) => ({ text: withoutPlace(code?.trim() ?? bare(word)), quoted: code !== undefined }))
    .filter(({ text: word }) => word !== '');
}

function bare(word: string) {
  if (word.length > 300) return '';
  const trimmed = word
    .replace(/\\([_*[\]])/g, '$1')
    .replace(/^["'“‘]+|[.:!?"'”’]+$/g, '')
    .replace(/^\*\*(?!\/)|(?<!\/)\*\*$/g, '')
    .replace(/^([*_])([^*]+\.\w+)\1$/, '$2')
    .replace(/[.:]+$/, '');
  // A bracket that is part of a path, as in `app/[id]/page.tsx`, is closed inside it.
  if (/^\([^()]*\)$|^\[[^[\]]*\]$/.test(trimmed)) return trimmed.slice(1, -1);
  return trimmed.replace(/^\((?!.*\))|^\[(?!.*\])/, '').replace(/^([^(]*)\)$|^([^[]*)\]$/, '$1$2');
}

/** Drops `:12-30`, `#L12` and `::test_name`. */
const withoutPlace = (word: string) =>
  word.length > 300 ? '' : word.replace(/(?::~?L?\d[\d\s,:L+–-]*|#L\d[\dL-]*|(?<=\.\w+)(?:::?|#)[\w.:()]+)$/, '');

const isMalformed = ({ text }: Word) =>
  /:\/\/|[=|"$;]|\(\)|^[-@#]|^\w+\(|\s-|^[A-Z]+ \//.test(text) || PRODUCT.test(text);

/** Whether a word is a path even in the middle of a sentence. */
export function isPath(word: Word) {
  const path = word.text.replaceAll('\\', '/');
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (isMalformed(word) || /^(?:npm|npx|node|python3?|pytest|bash|sh|git|go|cargo|uv|cat) /.test(path)) return false;
  if (KNOWN_EXTENSION.test(name) || KNOWN_NAME.test(name)) return true;
  if (!path.includes('/') || /\s/.test(path) || !/\p{L}/u.test(path)) return false;
  if (/\.[a-z]\w{0,11}$/.test(name)) return true;
  return !path.startsWith('/') && (word.quoted || /^\**$/.test(name) || KNOWN_FOLDER.test(path));
}

/** Whether a word can be a path where the plan promises one. */
export function mayBePath(word: Word) {
  const { text, quoted } = word;
  if (isPath(word)) return true;
  if (isMalformed(word) || /^(?:none|n\/a|tbd|todo|e\.g|i\.e|and\/or|\.+)$/i.test(text) || text.startsWith('/'))
    return false;
  if (/^[\w.-]*\.[a-z][a-z\d]{0,11}$|^[\w.-]+(?:\/[\w.-]+)+$/.test(text)) return true;
  return quoted && /^[a-z\d_-]+$|^[A-Z]+$/.test(text);
}

export const cleanPath = (path: string) =>
  path
    .replaceAll('\\', '/')
    .replace(/\/(?:\.?\/)+/g, '/')
    .replace(/\/(?:\.\.\.|…)(?=\/|$)/g, '/**')
    .replace(/^\.\/(?=.)|^\/(?!(?:Users|home|tmp|etc|var|usr|opt|mnt|root|workspaces?)\/)/, '');

export const isOutside = (path: string) => /^(?:[/~]|[a-z]:\/)|(?:^|\/)\.\.(?:\/|$)/i.test(path);
