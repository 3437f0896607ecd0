// Finds what the models of the newest @kubernetes/client-node have and the bundle of their version lacks.
// For a version that `src/schema/later-versions.ts` describes, any field that it finds is missing there.
// The package is read as text, and none of it is run.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { extract } from 'tar';
import { groupKindOf } from '../src/manifest/manifest.js';
import { readBundle } from '../src/schema/bundled.js';
import type { CompactSchema } from '../src/schema/compact.js';
import { DEFAULT_KUBE_VERSION, minorOf } from '../src/schema/kube-versions.js';
import type { Newer } from '../src/schema/kind.js';
import { run, succeed } from './cluster/processes.js';

interface Attribute {
  baseName: string;
  type: string;
}

const CREATE =
  /'\/(?:api|apis\/([^/']+))\/(v\w+)\/(?:namespaces\/\{namespace\}\/)?\w+'[^]{0,300}?HttpMethod\.POST[^]*?serialize\(body, "(\w*?V\d+(?:(?:alpha|beta)\d+)?(\w+))"/g;

export async function findNewer(): Promise<Newer> {
  const folder = mkdtempSync(join(tmpdir(), 'fieldgate-'));
  try {
    const packed = await succeed(
      run('npm', ['pack', '--silent', '@kubernetes/client-node@latest'], { cwd: folder }),
    );
    await extract({ file: join(folder, packed.trim()), cwd: folder });
    return compare(join(folder, 'package/dist/gen'));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function compare(generated: string): Newer {
  const read = (...path: string[]): string => readFileSync(join(generated, ...path), 'utf8');
  const attributesOf = (model: string): Attribute[] =>
    JSON.parse(
      /attributeTypeMap = (\[[^]*?\]);/.exec(read('models', `${model}.js`))?.[1] ?? '[]',
    ) as Attribute[];
  const versionOf = (model: string): string =>
    /OpenAPI spec version: \D*(\d+\.\d+)/.exec(read('models', `${model}.js`))?.[1] ?? '0.0';

  const newer: Newer = { version: versionOf('V1PodSpec'), apis: {}, fields: {} };
  if (newer.version === '0.0') throw new Error("client-node's models no longer name their version");
  if (minorOf(newer.version) <= minorOf(DEFAULT_KUBE_VERSION)) return newer;
  const { kinds, components } = readBundle(newer.version);

  const seen = new Set<string>();
  const descend = (schema: CompactSchema | true | undefined, type: string): void => {
    if (typeof schema !== 'object') return;
    const { ref, items, values } = schema;
    if (ref === undefined) {
      descend(items ?? values, type);
      return;
    }
    const model = /\w*V\d+\w+/.exec(type)?.[0];
    const declared = new Map(components[ref]?.properties);
    if (model === undefined || declared.size === 0 || seen.has(ref)) return;
    seen.add(ref);
    for (const { baseName, type: child } of attributesOf(model)) {
      if (declared.has(baseName)) descend(declared.get(baseName), child);
      else (newer.fields[ref] ??= []).push(baseName);
    }
  };

  for (const file of readdirSync(join(generated, 'apis')).filter((name) => name.endsWith('Api.js'))) {
    for (const [, group = '', version = '', model = '', kind = ''] of read('apis', file).matchAll(CREATE)) {
      // The package keeps the files of APIs that Kubernetes has removed.
      if (versionOf(model) !== newer.version) continue;
      const known = kinds.find((other) => other.group === group && other.kind === kind);
      const schema = known?.versions.find(({ name }) => name === version)?.schema;
      if (typeof schema === 'object') descend(schema, model);
      else (newer.apis[groupKindOf({ group, kind })] ??= []).push(version);
    }
  }
  if (seen.size === 0) throw new Error("client-node's generated files have changed their form");
  return newer;
}
