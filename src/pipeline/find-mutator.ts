// The mutator that gets a write: one of the cluster's, or one that the release has made by then.
import { valueAt, type Json, type JsonObject } from '../manifest/json.js';
import { memoise } from '../manifest/memoise.js';
import { mapOf } from '../validation/builtin/go-values.js';
import { isMutatorKind, matches, mutatorsIn, type MutatorRequest } from './mutators.js';
import type { Known } from './patience.js';
import { NO_FACTS, type Facts, type Run } from './run.js';
import type { Write } from './sequence.js';
import type { Stored } from './stored.js';

const OPERATIONS = { absent: ['CREATE'], present: ['UPDATE'], unread: ['CREATE', 'UPDATE'] } as const;

export function mutatorFinder(
  writes: readonly Write[],
  labelsOf: (namespace: string) => Promise<Known<Json | undefined>> | undefined,
  { cluster, patience, policy }: Run,
): (write: Write, stored: Stored) => Promise<Facts['mutator']> {
  const installed = memoise(() => patience.ask(() => cluster?.mutators() ?? []));
  const own = writes.flatMap(({ summary, manifest, step }) =>
    manifest && isMutatorKind(summary.type)
      ? mutatorsIn(manifest.object).map((mutator) => ({ mutator, step }))
      : [],
  );
  const relabelled = new Set(
    writes.flatMap(({ summary }) => (summary.type.kind === 'Namespace' ? [summary.name] : [])),
  );

  return async ({ kind, namespace, manifest, step }, stored) => {
    const listed = await installed(undefined);
    if ('unread' in listed) return listed;
    if (kind === undefined || manifest === undefined) return NO_FACTS.mutator;
    const request = {
      kind,
      namespace,
      operations: OPERATIONS[stored.state],
      labels: objectLabels(manifest.object, stored),
    };
    const candidates = [...listed.value, ...own.flatMap((made) => (made.step < step ? made.mutator : []))]
      .filter(({ configuration, name = configuration }) => ![configuration, name].some(policy.ignoresMutator))
      .filter((mutator) => matches(mutator, { ...request, namespaceLabels: undefined }));
    const isAsked = candidates.length > 0 && namespace !== undefined && !relabelled.has(namespace);
    const labels = isAsked ? await labelsOf(namespace) : undefined;
    const namespaceLabels = labels && 'value' in labels ? labels.value : undefined;
    const mutator = candidates.find((candidate) => matches(candidate, { ...request, namespaceLabels }));
    return { value: mutator && (mutator.name ?? mutator.configuration) };
  };
}

function objectLabels(written: JsonObject, stored: Stored): MutatorRequest['labels'] {
  if (stored.state === 'unread') return undefined;
  const labelsIn = (object: JsonObject): JsonObject => mapOf(valueAt(object, 'metadata', 'labels'));
  const given = [labelsIn(written), { ...labelsIn(written), 'app.kubernetes.io/managed-by': 'Helm' }];
  if (stored.state === 'absent') return given;
  const old = labelsIn(stored.object);
  return [old, ...given, ...given.map((labels) => ({ ...old, ...labels }))];
}
