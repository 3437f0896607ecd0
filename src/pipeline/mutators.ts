// Which mutating webhook or policy gets to change a write before the server validates it.
import {
  arrayAt,
  entriesAt,
  stringAt,
  stringsAt,
  valueAt,
  type Json,
  type JsonObject,
} from '../manifest/json.js';
import { groupKindOf, type TypeName } from '../manifest/manifest.js';
import type { Kind } from '../schema/kind.js';
import type { Mutator } from './cluster-view.js';

const NAME_LABEL = 'kubernetes.io/metadata.name';

/** A request, as far as it is known. */
export interface MutatorRequest {
  kind: Kind;
  operations: readonly ('CREATE' | 'UPDATE')[];
  namespace: string | undefined;
  namespaceLabels: Json | undefined;
  /** The labels that the new or the old object may have. */
  labels: readonly Json[] | undefined;
}

export function isMutatorKind(type: TypeName): boolean {
  return /^admissionregistration\.k8s\.io\/Mutating(WebhookConfiguration|AdmissionPolicy)$/.test(
    groupKindOf(type),
  );
}

/** Takes a MutatingWebhookConfiguration or a MutatingAdmissionPolicy. */
export function mutatorsIn(object: Json): Mutator[] {
  const toMutator = (scope: Json | undefined, rules: string): Mutator => ({
    configuration: stringAt(object, 'metadata', 'name') ?? '',
    rules: arrayAt(scope, rules)
      .map((rule) => ({
        apiGroups: stringsAt(rule, 'apiGroups'),
        resources: stringsAt(rule, 'resources'),
        operations: stringsAt(rule, 'operations').filter((operation) =>
          ['*', 'CREATE', 'UPDATE'].includes(operation),
        ),
      }))
      .filter(({ operations }) => operations.length > 0),
    name: stringAt(scope, 'name'),
    namespaceSelector: valueAt(scope, 'namespaceSelector') as JsonObject | undefined,
    objectSelector: valueAt(scope, 'objectSelector') as JsonObject | undefined,
  });
  const constraints = valueAt(object, 'spec', 'matchConstraints');
  return constraints === undefined
    ? arrayAt(object, 'webhooks').map((webhook) => toMutator(webhook, 'rules'))
    : [toMutator(constraints, 'resourceRules')];
}

/** What is not known counts as a match. */
export function matches(
  { rules, namespaceSelector, objectSelector }: Mutator,
  request: MutatorRequest,
): boolean {
  const { kind, namespace, namespaceLabels, labels } = request;
  const isListed = rules.some(
    ({ apiGroups, resources, operations = ['*'] }) =>
      apiGroups.some((listed) => listed === '*' || listed === kind.group) &&
      resources.some((listed) => ['*', '*/*', kind.plural, `${kind.plural}/*`].includes(listed)) &&
      operations.some(
        (listed) => listed === '*' || request.operations.some((operation) => operation === listed),
      ),
  );
  const ofNamespace = (key: string): Json | undefined => {
    if (key === NAME_LABEL) return namespace;
    return namespaceLabels === undefined ? undefined : (valueAt(namespaceLabels, key) ?? null);
  };
  return (
    isListed &&
    (!kind.namespaced || selects(namespaceSelector, ofNamespace)) &&
    (labels?.some((one) => selects(objectSelector, (key) => valueAt(one, key) ?? null)) ?? true)
  );
}

/** `labelOf` gives null for a label that is absent, and nothing for one that is not known. */
function selects(selector: Json | undefined, labelOf: (key: string) => Json | undefined): boolean {
  const requirements = [
    ...entriesAt(selector, 'matchLabels').map(([key, value = '']) => ({
      key,
      operator: 'In',
      values: [value],
    })),
    ...arrayAt(selector, 'matchExpressions'),
  ];
  return requirements.every((requirement) => {
    const [label, operator] = [
      labelOf(stringAt(requirement, 'key') ?? ''),
      stringAt(requirement, 'operator'),
    ];
    if (label === undefined) return true;
    if (operator === 'Exists' || operator === 'DoesNotExist')
      return (label !== null) === (operator === 'Exists');
    return arrayAt(requirement, 'values').includes(label) === (operator === 'In');
  });
}
