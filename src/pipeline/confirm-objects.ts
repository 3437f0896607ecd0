// The part of `confirm` that reads namespaces and stored objects.
import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonObject } from '../manifest/json.js';
import type { Manifest } from '../manifest/manifest.js';
import { formatPath, routeOf } from '../manifest/path.js';
import { installerOf, operationOf } from '../rules/origin.js';
import { UnavailableError, type Kind } from '../schema/kind.js';
import { overlay } from '../schema/overlay.js';
import { isValidationFate } from '../validation/refusal.js';
import { clearsFields } from '../validation/updates/frozen.js';
import { isNeverRead, type Address } from './cluster-view.js';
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
  const { namespaceLabels } = run.cluster ?? {};
  const exists =
    namespaceLabels &&
    once(async (name: string) => (await inTime(() => namespaceLabels(name))) !== undefined);
  // What may deny is read first, in case the time runs out.
  const urgentFirst = items.toSorted((a, b) => Number(b.found.length > 0) - Number(a.found.length > 0));
  await severalAtOnce(urgentFirst, async (item) => {
    if (item.foundInSet !== undefined) await confirmNamespace(item, exists);
    await confirmStored(item, run, inTime);
  });
  await confirmCreate(items, run, inTime);
  done.abort();
}

async function severalAtOnce(
  items: readonly Inspected[],
  action: (item: Inspected) => Promise<void>,
): Promise<void> {
  const queue = items.values();
  const work = async (): Promise<void> => {
    for (const item of queue) await action(item);
  };
  await Promise.all(Array.from({ length: READS_AT_ONCE }, work));
}

function addressOf({ kind, summary, subject }: Inspected): Address | undefined {
  if (kind === undefined || summary?.name === undefined || isNeverRead(kind)) return undefined;
  const namespace = kind.namespaced ? (subject.namespace ?? 'default') : undefined;
  return {
    ...summary.type,
    plural: kind.plural,
    namespace,
    name: summary.name,
    isCustom: kind.source !== 'builtin',
    hasStatus: kind.versions.some(({ name, hasStatus }) => hasStatus && name === summary.type.version),
  };
}

// An install that adopts any object updates them all, and then one may be given twice.
async function confirmCreate(items: readonly Inspected[], run: Run, inTime: InTime): Promise<void> {
  const read = run.cluster?.stored;
  const repeated = items.filter(
    (item) => item.foundInSet && errorsOf(item, run).some(({ fault }) => fault.type === 'repeated-object'),
  );
  if (read === undefined || repeated.length === 0) return;
  await severalAtOnce(items, async (item) => {
    const address = item.summary?.hookEvents ? undefined : addressOf(item);
    const stored = address && (await inTime(() => read(address)).catch(() => undefined));
    if (stored !== undefined) for (const other of repeated) other.releaseAdopts = true;
  });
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
  const { manifest, kind, summary } = item;
  if (
    manifest === undefined ||
    kind === undefined ||
    summary?.name === undefined ||
    isRecreatedHook(manifest)
  )
    return;
  const comparers = comparersOf(manifest, run);
  const refusals = errorsOf(item, run).filter(({ fate }) => isValidationFate(fate));
  if (refusals.length === 0 && comparers.length === 0) return;
  const [read, address] = [run.cluster?.stored, addressOf(item)];
  if (read === undefined || address === undefined) {
    item.stored = { state: 'unread', reason: 'fieldgate does not read it' };
    return;
  }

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
  const clears = clearsFields(kind, manifest.object, stored);
  const held = new Set(foundIn(stored).map(anywhere));
  const left = new Set(
    foundIn(overlay(stored, manifest.object, kind.schemaOf(manifest.type.version)) as JsonObject).map(
      inPlace,
    ),
  );
  return {
    state: 'present',
    held: new Set(refusals.filter((found) => held.has(anywhere(found)))),
    mended: new Set(refusals.filter((found) => clears || !left.has(inPlace(found)))),
  };
}
