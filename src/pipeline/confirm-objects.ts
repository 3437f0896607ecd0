// The part of `confirm` that reads namespaces and stored objects.
import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonObject } from '../manifest/json.js';
import type { Manifest } from '../manifest/manifest.js';
import { formatPath, routeOf } from '../manifest/path.js';
import { installerOf, operationOf } from '../rules/origin.js';
import { UnavailableError, type Kind } from '../schema/kind.js';
import { overlay } from '../schema/overlay.js';
import { isValidationFate } from '../validation/refusal.js';
import { isNeverRead } from './cluster-view.js';
import { collector } from './collect.js';
import { errorsOf } from './decide.js';
import { gapOf } from './failure.js';
import { isRecreatedHook } from './hooks.js';
import { comparersOf, inspect } from './inspect.js';
import { once } from './once.js';
import type { Found, Inspected, Run, Stored } from './run.js';

const READS_AT_ONCE = 8;
// A late read costs one object its certainty. A late review would cost the release its verdict.
const REVIEW_READS_MS = 1500;

type InTime = <T>(read: () => Promise<T>) => Promise<T>;

export async function confirmObjects(items: readonly Inspected[], run: Run): Promise<void> {
  const { origin } = run.set;
  // Without an installer nothing says what is stored, so each object is judged as a create.
  if (installerOf(origin) === undefined && operationOf(origin) !== 'upgrade') return;
  const done = new AbortController();
  const inTime = timeLimit(run.isBounded ? REVIEW_READS_MS : undefined, done.signal);
  const { hasNamespace } = run.cluster ?? {};
  const exists = hasNamespace && once((name: string) => inTime(() => hasNamespace(name)));
  // What may deny is read first, in case the time runs out.
  const queue = items.toSorted((a, b) => Number(b.found.length > 0) - Number(a.found.length > 0)).values();
  const work = async (): Promise<void> => {
    for (const item of queue) {
      if (item.foundInSet !== undefined) await confirmNamespace(item, exists);
      await confirmStored(item, run, inTime);
    }
  };
  await Promise.all(Array.from({ length: READS_AT_ONCE }, work));
  done.abort();
}

function timeLimit(ms: number | undefined, signal: AbortSignal): InTime {
  if (ms === undefined) return (read) => read();
  const end = performance.now() + ms;
  const late = (): Promise<never> =>
    Promise.reject(new UnavailableError('the API server did not answer in time'));
  let expiry: Promise<never> | undefined;
  return (read) =>
    performance.now() > end
      ? late()
      : Promise.race([read(), (expiry ??= sleep(ms, undefined, { signal }).then(late))]);
}

async function confirmNamespace(
  item: Inspected,
  exists: ((name: string) => Promise<boolean>) | undefined,
): Promise<void> {
  const isAboutNamespace = ({ fault }: Found): boolean => fault.type === 'no-namespace';
  if (!item.foundInSet?.some(isAboutNamespace)) return;
  try {
    if (exists === undefined || (await exists(item.subject.namespace ?? '')))
      item.foundInSet = item.foundInSet.filter((found) => !isAboutNamespace(found));
  } catch (error) {
    item.namespaceUnread = gapOf(error).reason;
  }
}

async function confirmStored(item: Inspected, run: Run, inTime: InTime): Promise<void> {
  const { manifest, kind, summary, subject } = item;
  if (
    manifest === undefined ||
    kind === undefined ||
    summary?.name === undefined ||
    isRecreatedHook(manifest)
  )
    return;
  const read = isNeverRead(kind) ? undefined : run.cluster?.stored;
  const comparers = read === undefined ? [] : comparersOf(manifest, run);
  const refusals = errorsOf(item, run).filter(({ fate }) => isValidationFate(fate));
  if (refusals.length === 0 && comparers.length === 0) return;
  if (read === undefined) {
    item.stored = { state: 'unread', reason: 'fieldgate does not read it' };
    return;
  }

  const namespace = kind.namespaced ? (subject.namespace ?? 'default') : undefined;
  const address = {
    ...manifest.type,
    plural: kind.plural,
    namespace,
    name: summary.name,
    isCustom: kind.source !== 'builtin',
  };
  const reportOf = collector(item, run);
  try {
    const object = await inTime(() => read(address));
    item.stored = object === undefined ? { state: 'absent' } : compare(refusals, object, manifest, kind, run);
    const schema = kind.schemaOf(manifest.type.version);
    if (object === undefined || schema === undefined) return;
    for (const rule of comparers)
      rule.onStored?.(reportOf(rule), { manifest, kind, schema, origin: run.set.origin }, object);
  } catch (error) {
    const { reason } = gapOf(error);
    item.stored = { state: 'unread', reason };
    const fault = { type: 'not-run', reason: `the stored object cannot be read: ${reason}` } as const;
    for (const rule of comparers) item.found.push({ rule, path: [], fault, fate: 'tolerated' });
  }
}

function compare(
  refusals: readonly Found[],
  stored: JsonObject,
  manifest: Manifest,
  kind: Kind,
  run: Run,
): Stored {
  if (kind.source !== 'builtin' || refusals.length === 0)
    return { state: 'present', held: new Set(), mended: new Set() };
  const foundIn = (object: JsonObject): Found[] =>
    inspect({ document: { ...manifest, object }, kind }, { ...run, kept: { errors: 0, others: 0 } }).found;
  // An entry may have moved in its list since it was stored.
  const anywhere = ({ rule, fault, path }: Found): string => `${rule.id} ${fault.type} ${routeOf(path)}`;
  const inPlace = ({ rule, fault, path }: Found): string => `${rule.id} ${fault.type} ${formatPath(path)}`;
  const held = new Set(foundIn(stored).map(anywhere));
  const left = new Set(
    foundIn(overlay(stored, manifest.object, kind.schemaOf(manifest.type.version)) as JsonObject).map(
      inPlace,
    ),
  );
  return {
    state: 'present',
    held: new Set(refusals.filter((found) => held.has(anywhere(found)))),
    mended: new Set(refusals.filter((found) => !left.has(inPlace(found)))),
  };
}
