// Builds dist/: a few files that load fast, with the bundled schemas beside them.
import { cpSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: { main: 'src/main.ts', 'record-worker': 'src/server/record-worker.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  packages: 'external',
  format: 'esm',
  platform: 'node',
  target: 'node20',
});
cpSync('src/schema/builtin', 'dist/builtin', { recursive: true });
