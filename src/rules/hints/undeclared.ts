import type { Json } from '../../manifest/json.js';
import { LimitError } from '../../manifest/limits.js';
import { apiVersionOf } from '../../manifest/manifest.js';
import type { Path } from '../../manifest/path.js';
import { isGatedOff } from '../../schema/gates.js';
import { servedVersions, type Kind } from '../../schema/kind.js';
import { newerWithField } from '../../schema/newer.js';
import { schemaAt } from '../../schema/schema.js';
import type { Inspection } from '../rule.js';
import { counterpart } from './counterpart.js';
import type { Hint } from './hint.js';
import { nearestField } from './nearest-name.js';
import { rightfulPlace } from './rightful-place.js';
import { isPlainlyAnEntry, strayEntry } from './stray-entry.js';

const GATED_COST = 1.25;

/** Says how to mend an undeclared field, where one way is likely right. */
export function hintForUndeclared(inspection: Inspection, path: Path, value: Json): Hint | undefined {
  try {
    return chooseHint(inspection, path, value);
  } catch (error) {
    // The value was never walked, so it may be past a limit. That takes nothing from the finding.
    if (error instanceof LimitError) return undefined;
    throw error;
  }
}

function chooseHint(inspection: Inspection, path: Path, value: Json): Hint | undefined {
  const { manifest, kind, schema, origin } = inspection;
  const chartKind = kind.source === 'crd' && origin.type === 'release' ? origin.chartKind(kind) : undefined;
  if (chartKind !== undefined && declares(chartKind, manifest.type.version, path))
    return { type: 'apply-crds' };

  // It is in its place, and spelt right, for a newer Kubernetes.
  if (newerWithField(kind, manifest.type.version, path) !== undefined) return undefined;

  const nearest = nearestField(schema, manifest.object, path, value);
  const near = nearest && !isGatedOff(kind, schema, path.with(-1, nearest.name)) ? nearest : undefined;
  const rename: Hint | undefined = near && { type: 'rename', to: near.name };
  const versions = servedVersions(kind)
    .filter((version) => declares(kind, version, path))
    .map((version) => apiVersionOf(kind.group, version));
  if (versions.length > 0) return { type: 'other-version', apiVersions: versions, rename: near?.name };
  if (near?.cost === 0) return rename;

  const key = String(path.at(-1));
  const dotted = key.includes('.') && schemaAt(schema, [...path.slice(0, -1), ...key.split('.')]);
  if (typeof dotted === 'object') return { type: 'nest' };
  const entry = strayEntry(schema, manifest.object, path, value);
  if (entry !== undefined && isPlainlyAnEntry(key)) return entry;

  const place = rightfulPlace(schema, manifest.object, path, value, (to) => gateCost(inspection, to));
  const other = (place?.cost ?? Infinity) > 2 ? counterpart(inspection, path, value) : undefined;
  if (other !== undefined) return other;
  // A key that is spelt exactly like a field nearby is seldom a typo.
  const isMisplaced = place !== undefined && (near === undefined || place.cost <= near.cost + 1.5);
  // But in a selector any word, such as `name`, may be a label. There a field counts only if it is one level away.
  if (!isMisplaced || (entry !== undefined && isInSelector(inspection, path) && place.cost > 1))
    return rename ?? entry;
  return { type: 'move', from: path, to: place.parent, shared: place.shared };
}

function isInSelector({ schema }: Inspection, path: Path): boolean {
  return typeof schemaAt(schema, path.with(-1, 'matchLabels')) !== 'string';
}

/** Rules out a field whose feature gate is off, and makes any other gated field a less likely hint. */
function gateCost({ kind, schema }: Inspection, path: Path): number {
  if (kind.server === undefined) return 0;
  if (isGatedOff(kind, schema, path)) return Infinity;
  const gates = Object.fromEntries(Object.keys(kind.server.gates).map((gate) => [gate, false]));
  return isGatedOff({ ...kind, server: { ...kind.server, gates } }, schema, path) ? GATED_COST : 0;
}

function declares(kind: Kind, version: string, path: Path): boolean {
  const schema = kind.schemaOf(version);
  return schema !== undefined && typeof schemaAt(schema, path) !== 'string';
}
