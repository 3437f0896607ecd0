// Whether a catalogue gives the corpus's custom resources the verdicts that their CRDs give. See docs/accuracy.md.
// Usage: FIELDGATE_CORPUS=... tsx tools/measure-catalogues.ts LOCATION...
import { parseLocation, searchLocations } from '../src/commands/schema-locations.js';
import { toPolicy } from '../src/configuration/policy.js';
import { groupKindOf, type Manifest } from '../src/manifest/manifest.js';
import { checkSet } from '../src/pipeline/pipeline.js';
import { readFiles } from '../src/pipeline/read.js';
import { findingsOf } from '../src/pipeline/verdict.js';
import { showFinding } from '../src/report/phrases.js';
import { bundledSchemas } from '../src/schema/bundled.js';
import { defineCrd, isCrd, withCrds } from '../src/schema/crd.js';
import { servedVersions, type SchemaSource } from '../src/schema/kind.js';
import { corpusFiles, manifestsIn } from './corpus.js';

const builtins = bundledSchemas('1.34');
const crds = manifestsIn(corpusFiles('crds'))
  .filter(isCrd)
  .map(({ object }) => defineCrd(object));
const cluster = await withCrds(builtins, crds);
const served = new Map(crds.map((crd) => [groupKindOf(crd), servedVersions(crd)]));
const resources = manifestsIn([...corpusFiles('resources'), ...corpusFiles('rendered')]).filter(({ type }) =>
  served.get(groupKindOf(type))?.includes(type.version),
);

async function linesOn(
  manifest: Manifest,
  schemas: SchemaSource,
  catalogued?: ReturnType<typeof searchLocations>,
): Promise<string[]> {
  const verdicts = await checkSet(readFiles([manifest]), { policy: toPolicy({}), schemas, catalogued });
  return verdicts.flatMap((verdict) =>
    verdict.status === 'unchecked'
      ? [`unchecked ${verdict.reason}`]
      : findingsOf(verdict)
          .map(showFinding)
          .map(({ level, rule, path }) => `${level} ${rule} ${path}`),
  );
}

console.log(
  '| Catalogue | Objects of its kinds | Same verdict | An error more | An error fewer | Only warnings differ |',
);
console.log('|---|---|---|---|---|---|');
for (const location of process.argv.slice(2)) {
  const catalogued = searchLocations([parseLocation(location, false)]);
  const counts = { objects: 0, same: 0, more: 0, fewer: 0, warnings: 0 };
  for (const manifest of resources) {
    if ((await catalogued(manifest.type)) === undefined) continue;
    const [byCrd, byCatalogue] = [
      await linesOn(manifest, cluster),
      await linesOn(manifest, builtins, catalogued),
    ];
    const differences = [
      ...byCatalogue.filter((line) => !byCrd.includes(line)).map((line) => `+${line}`),
      ...byCrd.filter((line) => !byCatalogue.includes(line)).map((line) => `-${line}`),
    ];
    const has = (start: string): boolean => differences.some((line) => line.startsWith(start));
    counts.objects++;
    counts[has('+error') ? 'more' : has('-error') ? 'fewer' : has('') ? 'warnings' : 'same']++;
    for (const line of differences) console.error(`${manifest.apiVersion} ${manifest.type.kind}: ${line}`);
  }
  console.log(`| ${[location, ...Object.values(counts)].join(' | ')} |`);
}
