// Values that one Kubernetes version or feature gate accepts and another refuses.
import type { Json } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { GATED_VALUES, STRICT_ADDRESSES } from '../../schema/gated-fields.js';
import { newerWithGate, newerWithValue } from '../../schema/newer.js';
import { schemaAt } from '../../schema/schema.js';
import type { Refusal } from '../refusal.js';
import { advice, type Syntax } from '../syntax/syntax.js';
import { textOf } from './go-values.js';
import { isSince, type Candidate } from './table.js';

function componentAround({ schema }: Candidate, path: Path): string {
  const owner = schemaAt(schema, path.slice(0, -1));
  return (typeof owner === 'object' ? owner.name : undefined) ?? '';
}

function gateOf(component: string, path: Path, value: Json): string | undefined {
  const gated = GATED_VALUES[component];
  return gated?.field === path.at(-1) && gated?.values.includes(textOf(value)) ? gated.gate : undefined;
}

/** Makes a warning of the refusal of a value that a newer Kubernetes has, where the cluster may be one. */
export function unlessNewer(refusal: Refusal, candidate: Candidate, value: Json): Refusal {
  const { path } = refusal;
  const component = componentAround(candidate, path);
  const version = newerWithValue(candidate.kind, component, String(path.at(-1)), textOf(value));
  if (version === undefined) return refusal;
  const gate = gateOf(component, path, value);
  const text = `Kubernetes ${version} takes this value${gate === undefined ? '' : ` with the feature gate ${gate}`}`;
  return { ...refusal, fate: 'tolerated', hint: () => advice(text) };
}

const GATED = new Set<Json>(Object.values(GATED_VALUES).flatMap(({ values }) => values));

/** For a value that its enum lists. It is no error: the gate may have been turned on since it was last read. */
export function refusalOfGatedValue(candidate: Candidate, path: Path, value: Json): Refusal | undefined {
  const gate = GATED.has(value) ? gateOf(componentAround(candidate, path), path, value) : undefined;
  if (gate === undefined || candidate.kind.server?.gates[gate] !== false) return undefined;
  const demand = `be another value while the feature gate ${gate} is off`;
  return { path: [...path], fault: { type: 'invalid', demand }, fate: 'tolerated' };
}

/** For an address that only the lenient parser reads. */
export function refusalOfAmbiguousAddress(
  candidate: Candidate,
  path: Path,
  value: Json,
  strict: Syntax,
): Refusal | undefined {
  const { kind, isCreate } = candidate;
  const { gate, since } = STRICT_ADDRESSES;
  const fault = { type: 'invalid', demand: strict.demand } as const;
  if (kind.server?.gates[gate] ?? isSince(candidate, since)) {
    // An update may keep one that is stored, even in another place of its list.
    const fate = isCreate && kind.server?.assumed === undefined ? 'refused' : 'tolerated';
    return { path, fault, fate, byTable: true, hint: () => strict.cure?.(value) };
  }
  const version = newerWithGate(kind, gate);
  if (version === undefined) return undefined;
  return { path, fault, fate: 'tolerated', hint: () => advice(`Kubernetes ${version} refuses it`) };
}
