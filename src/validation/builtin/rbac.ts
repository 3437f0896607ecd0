import type { JsonObject } from '../../manifest/json.js';
import { dnsSubdomain, pathSegment } from '../syntax/names.js';
import { oneOf } from '../syntax/syntax.js';
import { hasItems, textOf } from './go-values.js';
import { required, type Area, type Broken, type Candidate } from './table.js';

const GROUP = 'rbac.authorization.k8s.io';

function policyRule(rule: JsonObject, broken: Broken, { kind }: Candidate): void {
  if (!hasItems(rule.nonResourceURLs)) {
    if (!hasItems(rule.apiGroups)) broken('a rule needs apiGroups, where "" is the core group', 'apiGroups');
    if (!hasItems(rule.resources)) broken('a rule needs resources', 'resources');
  } else if (kind.kind === 'Role') {
    broken('only a ClusterRole may have nonResourceURLs', 'nonResourceURLs');
  } else if (hasItems(rule.apiGroups) || hasItems(rule.resources) || hasItems(rule.resourceNames)) {
    broken('a rule is either for resources or for nonResourceURLs', 'nonResourceURLs');
  }
}

function subject({ kind, apiGroup, name, namespace }: JsonObject, broken: Broken, binding: Candidate): void {
  if ((kind === 'User' || kind === 'Group') && (textOf(apiGroup) || GROUP) !== GROUP) {
    broken(`the apiGroup of a User or Group is ${GROUP}`, 'apiGroup');
  }
  if (kind !== 'ServiceAccount') return;
  if (textOf(apiGroup) !== '') broken('a ServiceAccount has no apiGroup', 'apiGroup');
  if (textOf(name) !== '' && !dnsSubdomain.accepts(textOf(name))) {
    broken(`a ServiceAccount's name must ${dnsSubdomain.demand}`, 'name');
  }
  if (binding.kind.kind === 'ClusterRoleBinding' && textOf(namespace) === '') {
    broken('in a ClusterRoleBinding, a ServiceAccount needs a namespace', 'namespace');
  }
}

export const rbac: Area = {
  package: 'io.k8s.api.rbac.v1',
  fields: {
    PolicyRule: { verbs: required() },
    AggregationRule: { clusterRoleSelectors: required() },
    RoleBinding: { roleRef: required() },
    ClusterRoleBinding: { roleRef: required() },
    RoleRef: {
      apiGroup: oneOf(GROUP),
      kind: required(oneOf('Role', 'ClusterRole')),
      name: required(pathSegment),
    },
    Subject: { kind: required(oneOf('ServiceAccount', 'User', 'Group')), name: required() },
  },
  rules: {
    PolicyRule: policyRule,
    Subject: subject,
    RoleRef: (role, broken, { kind }) => {
      if (kind.kind === 'ClusterRoleBinding' && role.kind === 'Role')
        broken('a ClusterRoleBinding binds a ClusterRole', 'kind');
    },
  },
};
