// A deploy is a sequence of writes, and each meets what the earlier ones left.
import { HOOK } from '../manifest/annotations.js';
import { stringAt, type JsonObject } from '../manifest/json.js';
import { groupKindOf, isInCrdsFolder, type Manifest } from '../manifest/manifest.js';
import type { Operation } from '../rules/origin.js';
import type { ObjectSummary } from '../rules/rule.js';
import type { Inspected, InspectedObject, Turn } from './run.js';

const PHASES: readonly Turn['phase'][] = ['crds', 'pre-hook', 'object', 'post-hook', 'idle'];

export interface Write extends InspectedObject {
  item: Inspected;
  /** Its position in the sequence. */
  step: number;
  /** Absent for a cluster-scoped object, and where it is not known. */
  namespace: string | undefined;
  /** The last write before it of the same object. */
  earlier: Write | undefined;
}

export function hookEventsOf({ hookEvents, object }: Manifest): readonly string[] | undefined {
  const annotation = stringAt(object, 'metadata', 'annotations', HOOK);
  return hookEvents ?? annotation?.split(',').map((event) => event.trim().toLowerCase());
}

export function turnOf(manifest: Manifest, operation: Operation | undefined): Turn {
  const events = hookEventsOf(manifest);
  if (events === undefined || operation === undefined)
    return { phase: isInCrdsFolder(manifest.place.template) ? 'crds' : 'object', weight: 0, name: '' };
  const { metadata } = manifest.object;
  const weight = Number(stringAt(metadata, 'annotations', `${HOOK}-weight`));
  const later = events.includes(`post-${operation}`) ? 'post-hook' : 'idle';
  return {
    phase: events.includes(`pre-${operation}`) ? 'pre-hook' : later,
    weight: Number.isInteger(weight) ? weight : 0,
    name: stringAt(metadata, 'name') ?? '',
  };
}

export function compareTurns(a: Turn, b: Turn): number {
  const byName = Number(a.name > b.name) - Number(a.name < b.name);
  return PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase) || a.weight - b.weight || byName;
}

/** A hook's delete policies are `before-hook-creation` unless it names others. */
export function isDeleted({ summary, manifest }: InspectedObject, policy: string): boolean {
  const policies = stringAt(manifest?.object, 'metadata', 'annotations', `${HOOK}-delete-policy`);
  return summary.hookEvents !== undefined && (policies ?? 'before-hook-creation').includes(policy);
}

export function identityOf({ type, name }: Pick<ObjectSummary, 'type' | 'name'>, namespace?: string): string {
  return JSON.stringify([groupKindOf(type), namespace, name]);
}

/** `namespace` is that of the objects which name none. */
export function byIdentity(
  manifests: readonly Manifest[],
  namespace: string | undefined,
): Map<string, JsonObject> {
  const entries = manifests.map(({ type, object }) => {
    const name = stringAt(object, 'metadata', 'name');
    return [
      identityOf({ type, name }, stringAt(object, 'metadata', 'namespace') ?? namespace),
      object,
    ] as const;
  });
  // Of two with one name, Helm compares with the first.
  return new Map(entries.reverse());
}

/** One sequence for each file: among many rendered charts, one's hook says nothing about another's objects. */
export function sequencesOf(items: readonly Inspected[], isOne: boolean): Inspected[][] {
  const objects = items.filter(({ object }) => object !== undefined);
  return [...Map.groupBy(objects, ({ subject }) => (isOne ? '' : (subject.file ?? ''))).values()];
}

export function toWrites(items: readonly Inspected[]): Write[] {
  const last = new Map<string, Write>();
  return items
    .flatMap((item) => (item.object === undefined ? [] : { ...item.object, item }))
    .sort((a, b) => compareTurns(a.turn, b.turn))
    .map((object, step) => {
      const namespace = object.kind?.namespaced === false ? undefined : object.item.subject.namespace;
      const identity = identityOf(object.summary, namespace);
      const write: Write = { ...object, step, namespace, earlier: last.get(identity) };
      if (object.summary.name !== undefined) last.set(identity, write);
      return write;
    });
}
