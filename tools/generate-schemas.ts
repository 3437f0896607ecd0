// Writes src/schema/builtin/<version>.json from a running API server of each version.
import { writeFileSync } from 'node:fs';
import { KUBE_VERSIONS } from '../src/schema/kube-versions.js';
import { addOpenApi, readOpenApiIndex, type Catalogue } from '../src/schema/openapi.js';
import { startControlPlane } from './cluster/control-plane.js';

// An entry to a line, sorted, so that a new Kubernetes version reads as a small diff.
function format({ kinds, components }: Catalogue): string {
  const kindLines = kinds.map((kind) => JSON.stringify(kind));
  const componentLines = Object.entries(components).map(
    ([name, schema]) => `"${name}":${JSON.stringify(schema)}`,
  );
  return `{"kinds":[\n${kindLines.sort().join(',\n')}\n],"components":{\n${componentLines.sort().join(',\n')}\n}}\n`;
}

for (const kubeVersion of KUBE_VERSIONS) {
  const cluster = await startControlPlane(kubeVersion);
  const catalogue: Catalogue = { kinds: [], components: {} };
  for (const { group, version, url } of readOpenApiIndex((await cluster.api('GET', '/openapi/v3')).json)) {
    addOpenApi(catalogue, (await cluster.api('GET', url)).json, group, version);
  }
  await cluster.stop();
  writeFileSync(new URL(`../src/schema/builtin/${kubeVersion}.json`, import.meta.url), format(catalogue));
  console.log(`${kubeVersion}: ${catalogue.kinds.length} kinds`);
}
