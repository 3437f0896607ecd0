// Writes src/schema/builtin/.
//   npm run schemas                          all versions, each from an API server that is started here
//   npm run schemas -- --kubeconfig FILE     the version of any cluster whose gates and APIs are the default ones
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { connect, type Api } from '../src/client/api.js';
import { readVersion } from '../src/cluster/feature-gates.js';
import { readCatalogue, readIndex } from '../src/cluster/openapi-schemas.js';
import { arrayAt, stringAt, valueAt } from '../src/manifest/json.js';
import type { Bundle } from '../src/schema/bundled.js';
import { readGates } from '../src/schema/gates.js';
import { looksBuiltin } from '../src/schema/kind.js';
import { BUILTIN_NAME, type Catalogue } from '../src/schema/openapi.js';
import { startControlPlane } from './cluster/control-plane.js';
import { listedVersions } from './cluster/programs.js';
import { findNewer } from './newer-apis.js';

const FOLDER = join(import.meta.dirname, '../src/schema');
const SILENCE_MS = 30_000;

// An entry to a line, sorted, so that a new Kubernetes version reads as a small diff.
function format({ server, kinds, components }: Bundle): string {
  const kindLines = kinds.map((kind) => JSON.stringify(kind));
  const componentLines = Object.entries(components).map(
    ([name, schema]) => `"${name}":${JSON.stringify(schema)}`,
  );
  return `{"server":${JSON.stringify(server)},\n"kinds":[\n${kindLines.sort().join(',\n')}\n],"components":{\n${componentLines.sort().join(',\n')}\n}}\n`;
}

async function writeBundle(api: Api): Promise<void> {
  const version = await readVersion(api);
  const gates = await readGates(api.lines('/metrics'));
  if (gates === undefined) throw new Error('the API server lists no feature gates');
  // What others add to a cluster is left out. An aggregated API has an APIService that names its Service.
  const local = await localApis(api);
  const entries = (await readIndex(api)).filter(
    ({ group, version }) => looksBuiltin(group) && local.has(`${version}.${group}`),
  );
  const { kinds, components } = builtinPartOf(await readCatalogue(api, entries));
  writeFileSync(
    join(FOLDER, 'builtin', `${version}.json`),
    format({ server: { version, gates }, kinds, components }),
  );
  console.log(`${version}: ${kinds.length} kinds`);
}

async function localApis(api: Api): Promise<Set<string | undefined>> {
  const services = arrayAt(await api.call('/apis/apiregistration.k8s.io/v1/apiservices'), 'items');
  const local = services.filter((service) => !valueAt(service, 'spec', 'service'));
  return new Set([
    'v1.apiregistration.k8s.io',
    ...local.map((service) => stringAt(service, 'metadata', 'name')),
  ]);
}

function builtinPartOf({ kinds, components }: Catalogue): Catalogue {
  return {
    kinds: kinds.filter(({ source }) => source === 'builtin'),
    components: Object.fromEntries(Object.entries(components).filter(([name]) => BUILTIN_NAME.test(name))),
  };
}

const { kubeconfig, context } = parseArgs({
  options: { kubeconfig: { type: 'string' }, context: { type: 'string' } },
}).values;
if (kubeconfig !== undefined || context !== undefined)
  await writeBundle(connect(kubeconfig, SILENCE_MS, context));
else {
  for (const version of listedVersions('kube-apiserver')) {
    const cluster = await startControlPlane(version);
    await writeBundle(connect(cluster.kubeconfig, SILENCE_MS)).finally(() => cluster.stop());
  }
}

const newer = await findNewer();
writeFileSync(join(FOLDER, 'builtin/newer.json'), `${JSON.stringify(newer).replace(/(\],|:\{)/g, '$1\n')}\n`);
console.log(
  `${newer.version} adds to ${Object.keys(newer.fields).length} types and ${Object.keys(newer.apis).length} kinds`,
);
