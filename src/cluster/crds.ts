import { LRUCache } from 'lru-cache';
import { stringAt, valueAt, type Json, type JsonObject } from '../manifest/json.js';
import { LimitError, MIB } from '../manifest/limits.js';
import { groupKindOf } from '../manifest/manifest.js';
import { losesFieldsAfterAdmission } from '../schema/after-admission.js';
import { BrokenCrdError, defineCrd } from '../schema/crd.js';
import { packDefinition, type KindDefinition } from '../schema/kind.js';
import { Watch, type Connection } from '../client/watch.js';

export const CRDS_PATH = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

// A CRD can be over a megabyte.
export const CRD_PAGE_SIZE = 10;

// As compact text. A CRD takes 20 KiB on average.
const MAX_HELD_SIZE = 32 * MIB;

export interface LiveCrd {
  name: string;
  revision: string;
  definition: KindDefinition;
}

export interface ListedCrd extends Pick<KindDefinition, 'group' | 'kind' | 'plural'> {
  name: string;
  revision: string;
  /** Can lose a field after admission. */
  losesFields: boolean;
}

export function revisionOf(crd: Json): string {
  return `${stringAt(crd, 'metadata', 'uid') ?? ''}/${JSON.stringify(valueAt(crd, 'metadata', 'generation'))}`;
}

/** Gives nothing for a CRD whose kind is not served, or cannot be checked. That must not stop the others. */
export function definitionOf(crd: JsonObject): KindDefinition | undefined {
  // Of two CRDs that claim one kind, only the first has its names accepted.
  if (stringAt(crd, 'status', 'acceptedNames', 'kind') !== stringAt(crd, 'spec', 'names', 'kind'))
    return undefined;
  try {
    return defineCrd(crd);
  } catch (error) {
    if (error instanceof BrokenCrdError || error instanceof LimitError) return undefined;
    throw error;
  }
}

export function toLiveCrd(crd: JsonObject): LiveCrd | undefined {
  const definition = definitionOf(crd);
  if (definition === undefined) return undefined;
  return {
    name: stringAt(crd, 'metadata', 'name') ?? '',
    revision: revisionOf(crd),
    definition: packDefinition({ ...definition, generation: Number(valueAt(crd, 'metadata', 'generation')) }),
  };
}

/** The length of a packed definition's text. */
export function sizeOf({ versions }: KindDefinition): number {
  return versions.reduce((sum, { schema }) => sum + (typeof schema === 'string' ? schema.length : 0), 1000);
}

/** The cluster's CRDs, by kind. All are listed, and as many are held whole as fit. */
export class CrdCache {
  readonly watch: Watch<ListedCrd>;
  readonly #held = new LRUCache<string, LiveCrd>({
    maxSize: MAX_HELD_SIZE,
    sizeCalculation: ({ definition }) => sizeOf(definition),
  });
  #byKind: Map<string, ListedCrd> | undefined;

  constructor(connection: Connection) {
    this.watch = new Watch(connection, {
      resource: 'customresourcedefinitions',
      path: CRDS_PATH,
      pageSize: CRD_PAGE_SIZE,
      keep: (crd, listed) => this.#list(crd, listed),
      onChange: () => (this.#byKind = undefined),
    });
  }

  all(): ListedCrd[] {
    return [...this.watch.items.values()];
  }

  /** Gives nothing for a CRD that has had to make room, which then has to be read again. */
  find(type: { group: string; kind: string }): LiveCrd | undefined {
    this.#byKind ??= new Map(this.all().map((crd) => [groupKindOf(crd), crd]));
    const listed = this.#byKind.get(groupKindOf(type));
    const held = listed && this.#held.get(listed.name);
    return held?.revision === listed?.revision ? held : undefined;
  }

  hold(crd: LiveCrd): void {
    this.#held.set(crd.name, crd);
  }

  #list(crd: JsonObject, listed: ListedCrd | undefined): ListedCrd | undefined {
    if (listed?.revision === revisionOf(crd)) return listed;
    const live = toLiveCrd(crd);
    if (live === undefined) return undefined;
    this.hold(live);
    const { name, revision, definition } = live;
    const { group, kind, plural } = definition;
    return {
      name,
      revision,
      group,
      kind,
      plural,
      losesFields: losesFieldsAfterAdmission(definition),
    };
  }
}
