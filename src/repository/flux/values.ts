// The values of a HelmRelease, put together in helm-controller's order.
import { isDeepStrictEqual } from 'node:util';
import { entriesAt, isObject, stringAt, valueAt, type Json, type JsonObject } from '../../manifest/json.js';
import { holdsPlaceholder, holdsUnknownValue } from '../../manifest/placeholders.js';
import { literalFlag, type Helm } from '../charts/helm.js';
import { mergeLayers } from '../charts/install.js';
import { dataOf, type Find } from '../references.js';
import { embeddedIn, itemsOf, sourceAt, type Source } from '../sources.js';
import { follow } from './artifacts.js';

const UNKNOWN = '${unknown}';

export interface ReleaseValues {
  /** The last wins. */
  layers: Source[];
  /** A ConfigMap or Secret is not at hand, or is encrypted. */
  isPartial: boolean;
  /** A value stands in for one that is not known. */
  hasStandIns: boolean;
}

/** Throws a GapError. */
export async function valuesOf(spec: Source, find: Find, helm: Helm): Promise<ReleaseValues> {
  const inline = sourceAt(spec, 'values');
  const values: ReleaseValues = { layers: [], isPartial: false, hasStandIns: false };
  const aboveInline: Source[] = [];
  const targets: { reference: Source; flag: string }[] = [];

  // Helm reads the paths, and is run once for each row of them.
  const applyTargets = async (): Promise<void> => {
    const row = targets.splice(0);
    const [first] = row;
    if (first === undefined) return;
    const before = mergeLayers(values.layers);
    const base = mergeLayers([...values.layers, inline]);
    const flags = row.map(({ flag }) => flag);
    const changes = changesTo(base, await helm.applySets(base, flags, () => first.reference.locate([])));
    const locate: Source['locate'] = (path) => {
      const names = ({ reference }: typeof first): boolean =>
        path.every((step) => stringAt(reference.value, 'targetPath')?.includes(String(step)));
      return (row.findLast(names) ?? first).reference.locate(['targetPath']);
    };
    values.layers.push(inline, { value: changes, locate });
    aboveInline.push({ value: writtenInto(inline.value, before, changes), locate });
  };

  for (const reference of itemsOf(spec, 'valuesFrom')) {
    const holder = follow(reference.value, find);
    const entry = holder && dataOf(holder).get(stringAt(reference.value, 'valuesKey') ?? 'values.yaml');
    const known = entry === undefined || holdsUnknownValue(entry.value) ? undefined : entry;
    const hasVariables = holder?.variables !== undefined && holdsPlaceholder(entry?.value);
    const targetPath = stringAt(reference.value, 'targetPath');
    if (targetPath) {
      const isLiteral = valueAt(reference.value, 'literal') === true;
      const text = hasVariables ? undefined : known?.value;
      values.hasStandIns ||= text === undefined;
      targets.push({ reference, flag: setFlag(targetPath, text ?? UNKNOWN, isLiteral) });
      continue;
    }
    await applyTargets();
    values.hasStandIns ||= hasVariables;
    if (known === undefined) values.isPartial = true;
    else values.layers.push(...embeddedIn(known));
  }
  await applyTargets();
  values.layers.push(inline, ...aboveInline);
  return values;
}

function setFlag(path: string, text: string, isLiteral: boolean): string {
  if (isLiteral) return literalFlag(path, text);
  return /^(['"]).*\1$/s.test(text)
    ? `--set-string=${path}=${text.replace(/^['"]+|(?<!['"])['"]+$/g, '')}`
    : `--set=${path}=${text}`;
}

function changesTo(before: Json | undefined, after: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(after).flatMap(([key, value]) => {
      const old = valueAt(before, key);
      if (isDeepStrictEqual(old, value)) return [];
      return [[key, isObject(old) && isObject(value) ? changesTo(old, value) : value]];
    }),
  );
}

/**
 * Flux lays `spec.values` on top again at the end. But a map or list that only those had by then is shared and not
 * copied, so a target path inside it has changed `spec.values` too.
 */
function writtenInto(
  inline: Json | undefined,
  before: Json | undefined,
  changes: Json | undefined,
): JsonObject {
  return Object.fromEntries(
    entriesAt(changes).flatMap(([key, change]) => {
      const [own, earlier] = [valueAt(inline, key), valueAt(before, key)];
      if (typeof own !== 'object' || own === null) return [];
      return [[key, isObject(own) && isObject(earlier) ? writtenInto(own, earlier, change) : change]];
    }),
  );
}
