// Where a component is embedded and the server does not validate it.
import { valueAt } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { goesWithGatedField } from '../../schema/gates.js';
import { schemaAt } from '../../schema/schema.js';
import { listOf, mapOf } from './go-values.js';
import { isSince, type Candidate } from './table.js';
import { claimTemplateNames } from './volumes.js';

/** Longer lists of volumes or claim templates are not searched for each refusal, which would take quadratic time. */
const MAX_SEARCHED = 100;

interface UnvalidatedPart {
  kind?: string;
  /** Matches a path whose steps are joined by dots. */
  path: RegExp;
  /** The first minor version that validates it. */
  until?: number;
  when?: (candidate: Candidate, path: Path) => boolean;
}

const specOf = ({ manifest }: Candidate): ReturnType<typeof mapOf> => mapOf(manifest.object.spec);

function isReplacedByClaim(candidate: Candidate, path: Path): boolean {
  if (listOf(specOf(candidate).volumeClaimTemplates).length > MAX_SEARCHED) return true;
  const volume = listOf(mapOf(mapOf(specOf(candidate).template).spec).volumes)[Number(path[4])];
  return claimTemplateNames(candidate).includes(mapOf(volume).name ?? null);
}

/** The server drops the mounts of an image volume together with the volume. */
function mountsDroppedVolume({ kind, schema, manifest }: Candidate, path: Path): boolean {
  const at = path.indexOf('volumeMounts');
  const list = [...path.slice(0, at - 2), 'volumes'];
  const volumes = listOf(valueAt(manifest.object, ...list)).slice(0, MAX_SEARCHED);
  const name = valueAt(manifest.object, ...path.slice(0, at + 2), 'name');
  const index = volumes.findIndex((volume) => mapOf(volume).name === name);
  return index >= 0 && goesWithGatedField(kind, schema, manifest.object, [...list, index]);
}

const PLACES: readonly UnvalidatedPart[] = [
  { path: /^status(\.|$)/ },
  { path: /^metadata\.managedFields\./ },
  { path: /(^|\.)(template|volumeClaimTemplate|spec)\.metadata\.(finalizers|ownerReferences|managedFields)/ },
  // Where this gated field is not dropped, it is still not validated.
  { path: /\.volumeAttributesClassName$/, until: 34 },
  { path: /\.volumeMounts\.\d/, when: mountsDroppedVolume },
  { kind: 'CronJob', path: /^spec\.jobTemplate\.metadata\./ },
  { kind: 'StatefulSet', path: /^spec\.volumeClaimTemplates\.\d+\.(metadata\.(?!name$)|status\.)/ },
  { kind: 'StatefulSet', path: /^spec\.volumeClaimTemplates\./, until: 34 },
  { kind: 'StatefulSet', path: /^spec\.serviceName$/, until: 33 },
  {
    kind: 'StatefulSet',
    path: /^spec\.template\.spec(?!\.(restartPolicy|activeDeadlineSeconds)$)/,
    until: 34,
  },
  { kind: 'StatefulSet', path: /^spec\.template\.spec\.volumes\.\d/, when: isReplacedByClaim },
  // The controller overwrites these two.
  { kind: 'StatefulSet', path: /^spec\.template\.spec\.(hostname|subdomain)$/ },
  {
    kind: 'DaemonSet',
    path: /^spec\.updateStrategy\.rollingUpdate/,
    when: (candidate) => mapOf(specOf(candidate).updateStrategy).type === 'OnDelete',
  },
  { kind: 'HorizontalPodAutoscaler', path: /\.metric\.selector\./ },
  { kind: 'VolumeAttachment', path: /^spec\.source\.inlineVolumeSpec/ },
];

/** Whether the server validates the value at a path. It is slow beside the checks, so ask only when one has failed. */
export function isValidatedAt(candidate: Candidate, path: Path): boolean {
  const { kind, schema } = candidate;
  if (kind.source === 'aggregated' || schemaAt(schema, path) === 'dropped') return false;
  if (kind.source === 'crd') return true;
  if (goesWithGatedField(kind, schema, candidate.manifest.object, path)) return false;
  const joined = path.join('.');
  return !PLACES.some(
    (place) =>
      (place.kind ?? kind.kind) === kind.kind &&
      place.path.test(joined) &&
      (place.until === undefined || !isSince(candidate, place.until)) &&
      (place.when?.(candidate, path) ?? true),
  );
}
