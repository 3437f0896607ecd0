import { stringAt, valueAt, type Json, type JsonObject } from '../manifest/json.js';
import { LimitError } from '../manifest/limits.js';
import { groupKindOf } from '../manifest/manifest.js';
import { BrokenCrdError, defineCrd } from '../schema/crd.js';
import { packDefinition, type Kind, type KindDefinition } from '../schema/kind.js';
import { Watch, type Connection } from '../client/watch.js';

export const CRDS_PATH = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

export interface LiveCrd {
  name: string;
  revision: string;
  definition: KindDefinition;
  /** Filled on first use. */
  kind?: Kind;
}

export function revisionOf(crd: Json): string {
  return `${stringAt(crd, 'metadata', 'uid') ?? ''}/${JSON.stringify(valueAt(crd, 'metadata', 'generation'))}`;
}

export function toLiveCrd(crd: JsonObject, known: LiveCrd | undefined): LiveCrd | undefined {
  // Of two CRDs that claim one kind, only the first has its names accepted.
  if (stringAt(crd, 'status', 'acceptedNames', 'kind') !== stringAt(crd, 'spec', 'names', 'kind'))
    return undefined;
  const revision = revisionOf(crd);
  if (known?.revision === revision) return known;
  const generation = Number(valueAt(crd, 'metadata', 'generation'));
  try {
    return {
      name: stringAt(crd, 'metadata', 'name') ?? '',
      revision,
      definition: packDefinition({ ...defineCrd(crd), generation }),
    };
  } catch (error) {
    // Its kind goes unchecked. It must not stop the watch of the others.
    if (error instanceof BrokenCrdError || error instanceof LimitError) return undefined;
    throw error;
  }
}

/** The cluster's CRDs, by kind. */
export class CrdCache {
  readonly watch: Watch<LiveCrd>;
  #byKind: Map<string, LiveCrd> | undefined;

  constructor(connection: Connection) {
    this.watch = new Watch(connection, {
      resource: 'customresourcedefinitions',
      path: CRDS_PATH,
      // A CRD can be over a megabyte.
      pageSize: 10,
      keep: toLiveCrd,
      onChange: () => (this.#byKind = undefined),
    });
  }

  all(): LiveCrd[] {
    return [...this.watch.items.values()];
  }

  find(type: { group: string; kind: string }): LiveCrd | undefined {
    this.#byKind ??= new Map(this.all().map((crd) => [groupKindOf(crd.definition), crd]));
    return this.#byKind.get(groupKindOf(type));
  }
}
