// Writes src/schema/builtin/<version>.json from a running API server of each version.
import { writeFileSync } from 'node:fs';
import type { Bundle } from '../src/schema/bundled.js';
import { readGates } from '../src/schema/gates.js';
import { KUBE_VERSIONS } from '../src/schema/kube-versions.js';
import { addOpenApi, readOpenApiIndex, type Catalogue } from '../src/schema/openapi.js';
import { startControlPlane } from './cluster/control-plane.js';

// An entry to a line, sorted, so that a new Kubernetes version reads as a small diff.
function format({ server, kinds, components }: Bundle): string {
  const kindLines = kinds.map((kind) => JSON.stringify(kind));
  const componentLines = Object.entries(components).map(
    ([name, schema]) => `"${name}":${JSON.stringify(schema)}`,
  );
  return `{"server":${JSON.stringify(server)},\n"kinds":[\n${kindLines.sort().join(',\n')}\n],"components":{\n${componentLines.sort().join(',\n')}\n}}\n`;
}

for (const version of KUBE_VERSIONS) {
  const cluster = await startControlPlane(version);
  const catalogue: Catalogue = { kinds: [], components: {} };
  for (const entry of readOpenApiIndex((await cluster.api('GET', '/openapi/v3')).json)) {
    addOpenApi(catalogue, (await cluster.api('GET', entry.url)).json, entry.group, entry.version);
  }
  const gates = await readGates((await cluster.api('GET', '/metrics')).text.split('\n'));
  await cluster.stop();
  if (gates === undefined) throw new Error('the API server lists no feature gates');
  writeFileSync(
    new URL(`../src/schema/builtin/${version}.json`, import.meta.url),
    format({ server: { version, gates }, ...catalogue }),
  );
  console.log(`${version}: ${catalogue.kinds.length} kinds`);
}
