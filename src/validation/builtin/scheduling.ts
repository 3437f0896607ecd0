import type { JsonObject } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { dnsLabel, dnsSubdomain, labelValue, qualifiedName } from '../syntax/names.js';
import { between, positive } from '../syntax/syntax.js';
import { hasItems, isSet, listOf, textOf } from './go-values.js';
import { valuesFitOperator } from './metadata.js';
import {
  CORE,
  each,
  isSince,
  notEmpty,
  pointer,
  required,
  type Area,
  type Broken,
  type Candidate,
} from './table.js';

const weight = required(between(1, 100));

function nodeRequirement(requirement: JsonObject, broken: Broken, candidate: Candidate, path: Path): void {
  const { key, operator, values } = requirement;
  const isOneValue = listOf(values).length === 1;
  if (path.at(-2) === 'matchFields') {
    if (key !== 'metadata.name' || (operator !== 'In' && operator !== 'NotIn') || !isOneValue) {
      broken('matchFields takes the key metadata.name, the operator In or NotIn, and one value');
    } else if (!dnsSubdomain.accepts(textOf(listOf(values)[0]))) {
      broken(`a node's name must ${dnsSubdomain.demand}`, 'values', 0);
    }
    return;
  }
  valuesFitOperator(requirement, broken);
  if ((operator === 'Gt' || operator === 'Lt') && !isOneValue) broken('Gt and Lt take one value', 'values');
  if (!isSince(candidate, 33) || !path.includes('nodeSelectorTerms')) return;
  listOf(values).forEach((value, index) => {
    if (!labelValue.accepts(value)) broken(`a label's value must ${labelValue.demand}`, 'values', index);
  });
}

function toleration({ key, operator, value, effect, tolerationSeconds }: JsonObject, broken: Broken): void {
  if (textOf(key) === '' && operator !== 'Exists') broken('a toleration with no key needs operator Exists');
  if (operator === 'Exists' && textOf(value) !== '') broken('operator Exists takes no value', 'value');
  if ((textOf(operator) || 'Equal') === 'Equal' && !labelValue.accepts(textOf(value))) {
    broken(`a toleration's value must ${labelValue.demand}`, 'value');
  }
  if (isSet(tolerationSeconds) && effect !== 'NoExecute') {
    broken('tolerationSeconds needs effect NoExecute', 'tolerationSeconds');
  }
}

function labelKeysHaveSelector(term: JsonObject, broken: Broken): void {
  for (const field of ['matchLabelKeys', 'mismatchLabelKeys']) {
    if (hasItems(term[field]) && !isSet(term.labelSelector)) broken(`${field} needs a labelSelector`, field);
  }
}

function spreadConstraint(constraint: JsonObject, broken: Broken): void {
  labelKeysHaveSelector(constraint, broken);
  if (isSet(constraint.minDomains) && constraint.whenUnsatisfiable === 'ScheduleAnyway') {
    broken('minDomains needs whenUnsatisfiable DoNotSchedule', 'minDomains');
  }
}

export const scheduling: Area = {
  package: CORE,
  fields: {
    NodeSelector: { nodeSelectorTerms: required() },
    NodeSelectorRequirement: { key: required(qualifiedName), operator: required() },
    PreferredSchedulingTerm: { weight },
    WeightedPodAffinityTerm: { weight, podAffinityTerm: required() },
    PodAffinityTerm: {
      topologyKey: required(qualifiedName),
      namespaces: each(dnsLabel),
      matchLabelKeys: each(qualifiedName),
      mismatchLabelKeys: each(qualifiedName),
    },
    Toleration: { key: qualifiedName },
    TopologySpreadConstraint: {
      maxSkew: required(positive),
      topologyKey: required(),
      whenUnsatisfiable: required(),
      minDomains: pointer(positive),
      matchLabelKeys: each(qualifiedName),
      nodeAffinityPolicy: notEmpty,
      nodeTaintsPolicy: notEmpty,
    },
  },
  rules: {
    NodeSelectorRequirement: nodeRequirement,
    PodAffinityTerm: labelKeysHaveSelector,
    Toleration: toleration,
    TopologySpreadConstraint: spreadConstraint,
  },
};
