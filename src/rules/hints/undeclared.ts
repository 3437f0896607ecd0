import type { Json } from '../../manifest/json.js';
import { LimitError } from '../../manifest/limits.js';
import { apiVersionOf } from '../../manifest/manifest.js';
import type { Path } from '../../manifest/path.js';
import { servedVersions, type Kind } from '../../schema/kind.js';
import { schemaAt } from '../../schema/schema.js';
import type { Inspection } from '../rule.js';
import type { Hint } from './hint.js';
import { nearestField } from './nearest-name.js';
import { rightfulPlace } from './rightful-place.js';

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

function chooseHint(
  { manifest, kind, schema, origin }: Inspection,
  path: Path,
  value: Json,
): Hint | undefined {
  const chartKind = kind.source === 'crd' && origin.type === 'release' ? origin.chartKind(kind) : undefined;
  if (chartKind !== undefined && declares(chartKind, manifest.type.version, path))
    return { type: 'apply-crds' };

  const near = nearestField(schema, manifest.object, path, value);
  const rename: Hint | undefined = near && { type: 'rename', to: near.name };
  const versions = servedVersions(kind)
    .filter((version) => declares(kind, version, path))
    .map((version) => apiVersionOf(kind.group, version));
  if (versions.length > 0) return { type: 'other-version', apiVersions: versions, rename: near?.name };
  if (near?.cost === 0) return rename;

  const place = rightfulPlace(schema, manifest.object, path, value);
  // A key that is spelt exactly like a field nearby is seldom a typo.
  const isMisplaced = place !== undefined && (near === undefined || place.cost <= near.cost + 1.5);
  return isMisplaced ? { type: 'move', from: path, to: place.parent, shared: place.shared } : rename;
}

function declares(kind: Kind, version: string, path: Path): boolean {
  const schema = kind.schemaOf(version);
  return schema !== undefined && typeof schemaAt(schema, path) !== 'string';
}
