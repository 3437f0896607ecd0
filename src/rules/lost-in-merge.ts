// A deploy that succeeds, and leaves the object other than the manifest says.
import { isObject, valueAt, type Json, type JsonObject } from '../manifest/json.js';
import type { Path } from '../manifest/path.js';
import { podSpecPath } from '../merge/carry-over.js';
import { childOf, entryKey, patchKeysOf, type Node } from '../merge/structure.js';
import { listOf } from '../validation/builtin/go-values.js';
import { firstChange } from '../validation/updates/changes.js';
import type { Report } from './problem.js';
import type { Inspection, Rule } from './rule.js';

/** One place in the manifest, the manifest before it, and the object that results. */
interface MergeSides<Value = Json | undefined> {
  written: Value;
  previous: Value;
  result: Value;
}

type Lose = (path: Path, what: string, cure: string) => void;

/** More entries with one key would take quadratic time to compare. `duplicate-entry` reports them. */
const MAX_SHARING = 10;

const REPLACE = 'deploy it once with server-side apply, or with --force';

export const lostInMerge: Rule = {
  id: 'lost-in-merge',
  level: 'warning',
  summary: 'A deploy that succeeds, and leaves the object other than the manifest says',
  afterValidation: true,
  onUpdate(report, inspection, { written, previous, merged, method }) {
    if (previous !== undefined && merged.keyless === undefined)
      findLosses(report, inspection, { written, previous, result: merged.object }, method.type === 'patch');
  },
  // kubectl and Argo CD send the manifest in its annotation, and the request has what the merge made of it.
  onManifest(report, inspection) {
    const { origin, manifest, kind } = inspection;
    if (origin.type !== 'annotation' || origin.update === undefined || kind.source !== 'builtin') return;
    findLosses(report, inspection, { written: manifest.object, ...origin.update }, true);
  },
};

function findLosses(
  report: Report,
  { kind, schema }: Inspection,
  versions: MergeSides<JsonObject>,
  isPatch: boolean,
): void {
  const { written, previous, result } = versions;
  const lose: Lose = (path, what, cure) =>
    report({
      path,
      fault: { type: 'lost-in-merge', what },
      fate: 'dropped',
      hint: () => ({ type: 'advice', text: cure }),
    });
  const stays = (path: Path): boolean =>
    !valueAt(written, ...path) &&
    Boolean(valueAt(previous, ...path)) &&
    valueAt(previous, ...path) === valueAt(result, ...path);

  if (
    kind.kind === 'Service' &&
    valueAt(result, 'spec', 'clusterIP') === 'None' &&
    stays(['spec', 'clusterIP'])
  )
    lose(['spec', 'clusterIP'], 'the Service stays headless', 'give the Service a new name, or keep "None"');
  const pod = podSpecPath(result);
  const account = pod && valueAt(result, ...pod, 'serviceAccountName');
  if (
    pod &&
    account !== 'default' &&
    !valueAt(written, ...pod, 'serviceAccount') &&
    stays([...pod, 'serviceAccountName'])
  )
    lose([...pod, 'serviceAccountName'], 'the pods keep the account that they had', 'set it to "default"');
  if (isPatch) findLostEntries(lose, versions, { schema, name: '' }, []);
}

// Mutators change values too, so only entries that share their patch key are held against the result.
function findLostEntries(
  lose: Lose,
  { written, previous, result }: MergeSides,
  node: Node,
  path: Path,
): void {
  if (isObject(written)) {
    for (const key in written) {
      if (!holdsEntries(written[key])) continue;
      const below = { written: written[key], previous: valueAt(previous, key), result: valueAt(result, key) };
      findLostEntries(lose, below, childOf(node, key), [...path, key]);
    }
  }
  const key = Array.isArray(written) ? patchKeysOf(node)?.[0] : undefined;
  const { schema } = node;
  if (key === undefined || schema?.items === undefined) return;
  const { items } = schema;
  const patchKey = (entry: Json): Json | undefined => valueAt(entry, key);
  const [news, olds, results] = [written, previous, result].map((list) =>
    Map.groupBy(listOf(list), patchKey),
  );
  const isStoredAs = (entry: Json, stored: Json): boolean =>
    isObject(entry) &&
    isObject(stored) &&
    entryKey(entry, schema) === entryKey(stored, schema) &&
    Object.keys(entry).every(
      (field) => !entry[field] || firstChange(entry, stored, items, field) === undefined,
    );

  for (const [index, entry] of listOf(written).entries()) {
    const own = patchKey(entry);
    const [group, old, stored] = [news?.get(own) ?? [], olds?.get(own) ?? [], results?.get(own) ?? []];
    const isShared = group.length > 1 || old.length > 1;
    // Of entries that are one and the same to the server, such as env variables, the last one counts anyway.
    const isOverridden = key === 'name' && entry !== group.at(-1);
    if (!isShared) {
      if (!holdsEntries(entry)) continue;
      const below = { written: entry, previous: old[0], result: stored[0] };
      findLostEntries(lose, below, childOf(node, index), [...path, index]);
    } else if (
      !isOverridden &&
      group.length <= MAX_SHARING &&
      !stored.some((one) => isStoredAs(entry, one))
    ) {
      const what = `a client-side patch tells these entries apart by ${key} alone, so this one is not stored as written`;
      const isRepeat = group.some(
        (other) => other !== entry && entryKey(other, schema) === entryKey(entry, schema),
      );
      lose([...path, index], what, isRepeat ? `give each its own ${key}` : REPLACE);
    }
  }
}

function holdsEntries(value: Json | undefined): boolean {
  if (Array.isArray(value)) return isObject(value[0]);
  if (isObject(value)) for (const key in value) if (holdsEntries(value[key])) return true;
  return false;
}
