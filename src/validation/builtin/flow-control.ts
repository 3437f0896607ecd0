import type { JsonObject } from '../../manifest/json.js';
import { dnsLabel, dnsSubdomain } from '../syntax/names.js';
import { between, matching, nonNegative, oneOf, positive, text } from '../syntax/syntax.js';
import { wildcardAlone } from './admission.js';
import { needsOnly } from './choices.js';
import { hasItems, isSet, mapOf, numberOf } from './go-values.js';
import { each, required, type Area, type Broken } from './table.js';

const SUBJECTS = { ServiceAccount: 'serviceAccount', User: 'user', Group: 'group' };

const verbs = required(
  each(
    oneOf('*', 'get', 'list', 'create', 'update', 'delete', 'deletecollection', 'patch', 'watch', 'proxy'),
    wildcardAlone,
  ),
);
const urlPath = matching(
  'be "*", or a path with no space and "*" only as its last part',
  /^(\*|(?!.*\/\/)\/[^ *]*((?<=\/)\*)?)$/,
);
const namespace = text(`be "*", or ${dnsLabel.demand}`, (name) => name === '*' || dnsLabel.accepts(name));
const accountName = text(
  `be "*", or ${dnsSubdomain.demand}`,
  (name) => name === '*' || dnsSubdomain.accepts(name),
);

function priorityLevel({ metadata, spec }: JsonObject, broken: Broken): void {
  const { type, limited, exempt } = mapOf(spec);
  if (type === 'Exempt' && mapOf(metadata).name !== 'exempt')
    broken('only the level "exempt" is Exempt', 'spec', 'type');
  if (type !== 'Limited') return;
  if (!isSet(limited)) broken('type Limited needs limited', 'spec', 'limited');
  if (isSet(exempt)) broken('exempt is only for type Exempt', 'spec', 'exempt');
}

function limitResponse({ type, queuing }: JsonObject, broken: Broken): void {
  if (type === 'Reject' && isSet(queuing)) broken('queuing is only for type Queue', 'queuing');
  if (type === 'Queue' && !isSet(queuing)) broken('type Queue needs queuing', 'queuing');
  const { handSize, queues } = mapOf(queuing);
  if ((numberOf(handSize) || 8) > (numberOf(queues) || 64)) {
    broken('handSize, 8 by default, may not be above queues, 64 by default', 'queuing', 'handSize');
  }
}

export const flowControl: Area = {
  package: 'io.k8s.api.flowcontrol.v1',
  fields: {
    FlowSchema: { spec: required() },
    FlowSchemaSpec: { priorityLevelConfiguration: required(), matchingPrecedence: between(1, 10_000) },
    PriorityLevelConfigurationReference: { name: required(dnsSubdomain) },
    FlowDistinguisherMethod: { type: required(oneOf('ByUser', 'ByNamespace')) },
    PolicyRulesWithSubjects: { subjects: required() },
    Subject: { kind: required(oneOf(...Object.keys(SUBJECTS))) },
    ServiceAccountSubject: { name: required(accountName), namespace: required(dnsLabel) },
    UserSubject: { name: required() },
    GroupSubject: { name: required() },
    ResourcePolicyRule: {
      verbs,
      apiGroups: required(wildcardAlone),
      resources: required(wildcardAlone),
      namespaces: each(namespace, wildcardAlone),
    },
    NonResourcePolicyRule: { verbs, nonResourceURLs: required(each(urlPath, wildcardAlone)) },
    PriorityLevelConfiguration: { spec: required() },
    PriorityLevelConfigurationSpec: { type: required(oneOf('Limited', 'Exempt')) },
    LimitedPriorityLevelConfiguration: {
      limitResponse: required(),
      nominalConcurrencyShares: nonNegative,
      lendablePercent: between(0, 100),
      borrowingLimitPercent: nonNegative,
    },
    LimitResponse: { type: required(oneOf('Queue', 'Reject')) },
    QueuingConfiguration: { queues: between(1, 10_000_000), handSize: positive, queueLengthLimit: positive },
  },
  rules: {
    Subject: (subject, broken) => needsOnly(subject, broken, 'kind', SUBJECTS),
    PolicyRulesWithSubjects: ({ resourceRules, nonResourceRules }, broken) => {
      if (!hasItems(resourceRules) && !hasItems(nonResourceRules))
        broken('a rule needs resourceRules or nonResourceRules');
    },
    ResourcePolicyRule: ({ namespaces, clusterScope }, broken) => {
      if (!hasItems(namespaces) && clusterScope !== true) broken('a rule needs namespaces or clusterScope');
    },
    PriorityLevelConfiguration: priorityLevel,
    LimitResponse: limitResponse,
  },
};
