// Builds dist/. It is CommonJS, which Node starts a third sooner than ES modules.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, type BuildOptions } from 'esbuild';

// Loaded as published, these take 0.8 s and 100 MB, nearly all for code that fieldgate never calls.
// Each is cut down to what is used. Like the inlined ones they stay in `dependencies`, where audits look.
const TRIMMED = [
  { from: '@kubernetes/client-node/dist/config.js', names: '{ KubeConfig }', file: 'client-node.js' },
  { from: '@peculiar/x509', names: '*', file: 'x509.js' },
];

// Finding and loading their files would be a tenth of a small check.
const INLINED = ['commander', 'fastest-levenshtein', 'js-yaml'];

const included = new Set<string>();

async function bundle(options: BuildOptions): Promise<void> {
  const target = { format: 'cjs', platform: 'node', target: 'node20' } as const;
  const { metafile } = await build({ ...options, ...target, bundle: true, metafile: true });
  for (const input of Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs))) {
    const folder = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0];
    if (folder !== undefined) included.add(folder);
  }
}

rmSync('dist', { recursive: true, force: true });
await bundle({
  entryPoints: { main: 'src/main.ts', 'record-worker': 'src/server/record-worker.ts' },
  outdir: 'dist',
  supported: { 'dynamic-import': false },
  define: { 'import.meta.filename': '__filename', 'import.meta.dirname': '__dirname' },
  plugins: [
    {
      name: 'packages',
      setup: (builder) =>
        builder.onResolve({ filter: /^[^.]/ }, ({ path, kind }) => {
          if (kind === 'entry-point' || INLINED.includes(path)) return undefined;
          const file = TRIMMED.find(({ from }) => from === path)?.file;
          return { path: file === undefined ? path : `./${file}`, external: true };
        }),
    },
  ],
});

for (const { from, names, file } of TRIMMED) {
  await bundle({
    stdin: { contents: `export ${names} from '${from}';`, resolveDir: '.' },
    outfile: join('dist', file),
    minifyWhitespace: true,
    // Node's own copy prints a deprecation warning.
    alias: { punycode: 'punycode/punycode.js' },
  });
}

const licences = [...included].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Record<
    string,
    string
  >;
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [
    [name, version, license].join(' '),
    ...texts.map((file) => readFileSync(join(folder, file), 'utf8')),
  ].join('\n\n');
});
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licences.join('\n\n'));
writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
cpSync('src/schema/builtin', 'dist/builtin', { recursive: true });
