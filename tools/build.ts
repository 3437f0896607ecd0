// Builds dist/, which needs nothing but Node. It is CommonJS, which Node starts a third sooner than ES modules.
// Each library becomes one file in dist/lib/, so that it is not even parsed until the code that uses it runs.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { basename, join } from 'node:path';
import { build, type BuildOptions, type Plugin } from 'esbuild';

/** What the source writes to load a library late, yet synchronously. */
const LATE_REQUIRE = 'createRequire(import.meta.filename)(';

/**
 * An older Node would fail with status 1, which means that errors were found.
 * Node keeps the compiled code between runs, but only of files that are loaded after this call. Its default place is
 * the temporary folder, which other users can write to.
 */
const MAIN = `#!/usr/bin/env node
if (parseInt(process.versions.node) < 26) {
  console.error('fieldgate: needs Node 26 or later, and this is ' + process.version);
  process.exit(2);
}
const cache = process.env.XDG_CACHE_HOME || require('node:os').homedir() + '/.cache';
require('node:module').enableCompileCache(cache + '/fieldgate/code');
require('./cli.js');
`;

/** The file in dist/lib/ of each library. */
const libraries = new Map<string, string>();
const packageFolders = new Set<string>();

// esbuild escapes all but regular expressions, and one such character doubles the size of the bundle in memory.
function asAscii(source: string): string {
  return source.replace(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

const librariesApart: Plugin = {
  name: 'libraries apart',
  setup: (builder) => {
    builder.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      loader: 'ts',
      contents: asAscii(readFileSync(path, 'utf8')).replaceAll(LATE_REQUIRE, 'require('),
    }));
    builder.onResolve({ filter: /^[^.]/ }, ({ path, kind }) => {
      if (kind === 'entry-point' || isBuiltin(path)) return undefined;
      const file = `${path.replace(/^@|\.js$/g, '').replaceAll('/', '-')}.js`;
      libraries.set(path, file);
      return { path: `./lib/${file}`, external: true };
    });
  },
};

// client-node does not say that its hundreds of generated classes can be left out where they are not used.
const withoutUnusedModels: Plugin = {
  name: 'without unused models',
  setup: (builder) =>
    builder.onResolve({ filter: /^\./ }, ({ path, resolveDir }) =>
      /client-node.dist.gen\b/.test(resolveDir)
        ? { path: join(resolveDir, path), sideEffects: false }
        : undefined,
    ),
};

async function bundle(options: BuildOptions): Promise<void> {
  const { metafile } = await build({
    format: 'cjs',
    platform: 'node',
    target: 'node26',
    minifyWhitespace: true,
    supported: { 'dynamic-import': false },
    define: { 'import.meta.filename': '__filename', 'import.meta.dirname': '__dirname' },
    ...options,
    bundle: true,
    metafile: true,
  });
  for (const input of Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs))) {
    const folder = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0];
    if (folder !== undefined) packageFolders.add(folder);
  }
}

function bundleLibrary([name, file]: [string, string]): Promise<void> {
  // To the bundle each library is CommonJS, whose default import is the whole of its exports.
  const contents = `const all = require('${name}');
    module.exports = typeof all === 'object' && typeof all.default === 'function' ? Object.assign(all.default, all) : all;`;
  return bundle({
    stdin: { contents, resolveDir: '.' },
    outfile: join('dist/lib', file),
    plugins: [withoutUnusedModels],
    // `debug` tries to load it, and does without.
    external: ['supports-color'],
  });
}

function licenceOf(folder: string): string {
  const manifest = readFileSync(join(folder, 'package.json'), 'utf8');
  const { name, version, license } = JSON.parse(manifest) as Record<string, string>;
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice)/i.test(file))
    .map((file) => readFileSync(join(folder, file), 'utf8'));
  return [['==', name, version, license].join(' '), ...texts].join('\n\n');
}

const workers = readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('-worker.ts'))
  .map((file) => ({ in: join('src', file), out: basename(file, '.ts') }));

rmSync('dist', { recursive: true, force: true });
await bundle({
  entryPoints: [{ in: 'src/main.ts', out: 'cli' }, ...workers],
  outdir: 'dist',
  plugins: [librariesApart],
});
await Promise.all([...libraries].map(bundleLibrary));
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', [...packageFolders].sort().map(licenceOf).join('\n\n'));
writeFileSync('dist/main.js', MAIN, { mode: 0o755 });
writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
cpSync('src/schema/builtin', 'dist/builtin', { recursive: true });
