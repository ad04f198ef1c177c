// npm runs this to build a checkout that it installs or packs.
import { existsSync } from 'node:fs';

// Under --global it installs none of the build's tools, and then links to a clone that it deletes.
if (process.env.npm_config_global === 'true' && !existsSync('node_modules')) {
  console.error(
    'npm cannot build a package while it installs it globally. Pack it first, from its git URL:\n' +
      '  npm pack GIT_URL && npm install --global gatewalk-*.tgz',
  );
  process.exit(1);
}
await import('./build.js');
