// Writes the release's archive of the Helm plugin, from the last build, into the folder that is named.
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { dump, load } from 'js-yaml';
import { create } from 'tar';
import { VERSION } from '../src/commands/shared-flags.js';

// Helm 4 wants a local archive's files in a folder of the archive's name. Helm 3 wants plugin.yaml at the top.
const FOLDER = 'helm-fieldgate';

const {
  name,
  usage,
  description,
  command = '',
} = load(readFileSync('plugin.yaml', 'utf8')) as Record<string, string>;
const pluginFile = (dist: string): string =>
  dump({ name, version: VERSION, usage, description, command: command.replace('/dist/', dist) });

const cwd = mkdtempSync(join(tmpdir(), 'fieldgate-'));
for (const entry of ['dist', 'LICENSE']) cpSync(entry, join(cwd, FOLDER, entry), { recursive: true });
writeFileSync(join(cwd, FOLDER, 'plugin.yaml'), pluginFile('/dist/'));
writeFileSync(join(cwd, 'plugin.yaml'), pluginFile(`/${FOLDER}/dist/`));
const file = resolve(process.argv[2] ?? '.', `${FOLDER}-${VERSION}.tgz`);
await create({ file, cwd, gzip: true, portable: true }, ['plugin.yaml', FOLDER]);
rmSync(cwd, { recursive: true });
console.log(file);
