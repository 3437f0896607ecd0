// Webhook configurations and admission policies.
import type { JsonObject } from '../../manifest/json.js';
import {
  dns1035Label,
  dnsSubdomain,
  identifier,
  inAnyCase,
  isDnsSubdomain,
  nameSyntax,
  pathSegment,
  qualifiedName,
} from '../syntax/names.js';
import { portNumber } from '../syntax/network.js';
import { between, matching, maxItems, notBlank, oneOf, text, type Syntax } from '../syntax/syntax.js';
import { exactlyOne, repeats } from './choices.js';
import { hasItems, isSet, listOf, mapOf, textOf } from './go-values.js';
import { each, narrowed, notEmpty, pointer, required, type Area, type Broken, type Field } from './table.js';

const webhookName = nameSyntax(
  'be a domain name of at least three parts, in lower case',
  (name) => isDnsSubdomain(name) && name.split('.').length >= 3,
);

const servicePath = text('start with "/", and have parts of a-z, 0-9, "-" and "."', (path) => {
  if (path === '/') return true;
  return path.startsWith('/') && path.slice(1).replace(/\/$/, '').split('/').every(isDnsSubdomain);
});

const groupVersion = text('be a version, or a group and a version', (value) => {
  const [version = '', group = '', ...more] = value.split('/').reverse();
  return more.length === 0 && dns1035Label.accepts(version) && (group === '' || isDnsSubdomain(group));
});

const filled = text('not be empty', (value) => value !== '');

export const wildcardAlone: Syntax = {
  demand: 'have nothing else beside "*"',
  accepts: (list) => listOf(list).length < 2 || !listOf(list).includes('*'),
};

export const reviewVersions = required(
  each(dns1035Label, {
    demand: 'include "v1" or "v1beta1", and have no version twice',
    accepts: (value) => {
      const versions = listOf(value);
      return (
        versions.length === 0 ||
        ((versions.includes('v1') || versions.includes('v1beta1')) && !versions.some(repeats()))
      );
    },
  }),
);

export const clientConfig: Record<string, Field> = {
  url: pointer(
    matching(
      'be an https URL with a host, and no user, query or fragment',
      /^https:\/\/[^/?#@ ]+(\/[^?#]*)?\??#?$/i,
    ),
  ),
};
export const oneDestination = exactlyOne('clientConfig', ['url', 'service']);
export const serviceReference = {
  name: required(),
  namespace: required(),
  port: pointer(portNumber),
  path: servicePath,
};

const webhook = {
  name: required(webhookName),
  clientConfig: required(),
  admissionReviewVersions: reviewVersions,
  sideEffects: required(narrowed(oneOf('None', 'NoneOnDryRun'))),
  timeoutSeconds: pointer(between(1, 30)),
  failurePolicy: notEmpty,
  matchPolicy: notEmpty,
  matchConditions: maxItems(64),
};

const rule = {
  operations: required(each(oneOf('*', 'CREATE', 'UPDATE', 'DELETE', 'CONNECT'), wildcardAlone)),
  apiGroups: required(wildcardAlone),
  apiVersions: required(each(filled, wildcardAlone)),
  resources: required(each(filled)),
  scope: pointer(oneOf('*', 'Cluster', 'Namespaced')),
};

// The server notices an overlap with "*" or "pods/*" only in this order.
function resourcesDoNotOverlap({ resources }: JsonObject, broken: Broken): void {
  const names = listOf(resources).map(textOf);
  const earlier = new Set<string>();
  const overlaps = names.some((name) => {
    const [resource = '', subresource] = name.split('/');
    const isCovered =
      subresource !== undefined && (earlier.has(`${resource}/*`) || earlier.has(`*/${subresource}`));
    earlier.add(name);
    return isCovered;
  });
  const lastPlain = names.findLast((name) => name !== '' && !name.includes('/'));
  if (overlaps || (earlier.has('*/*') && names.length > 1) || (earlier.has('*') && lastPlain !== '*')) {
    broken('a resource may not be listed beside a wildcard that covers it', 'resources');
  }
}

function policy({ validations, auditAnnotations, matchConstraints }: JsonObject, broken: Broken): void {
  if (!hasItems(validations) && !hasItems(auditAnnotations))
    broken('a policy needs validations or auditAnnotations');
  if (isSet(matchConstraints) && !hasItems(mapOf(matchConstraints).resourceRules)) {
    broken('a policy needs resourceRules', 'matchConstraints', 'resourceRules');
  }
}

export const admission: Area = {
  package: 'io.k8s.api.admissionregistration.v1',
  fields: {
    ValidatingWebhook: webhook,
    MutatingWebhook: { ...webhook, reinvocationPolicy: pointer(oneOf('Never', 'IfNeeded')) },
    WebhookClientConfig: clientConfig,
    ServiceReference: serviceReference,
    RuleWithOperations: rule,
    NamedRuleWithOperations: { ...rule, resourceNames: each(pathSegment) },
    MatchCondition: { name: required(qualifiedName), expression: required(notBlank) },
    MatchResources: { matchPolicy: notEmpty },
    ValidatingAdmissionPolicy: { spec: required() },
    ValidatingAdmissionPolicySpec: {
      matchConstraints: required(),
      failurePolicy: notEmpty,
      matchConditions: maxItems(64),
    },
    ParamKind: { apiVersion: required(groupVersion), kind: required(inAnyCase(dns1035Label)) },
    Validation: {
      expression: required(notBlank),
      message: text('be one line that is not blank', (message) => /^[^\n]+$/.test(message.trim())),
      reason: pointer(oneOf('Unauthorized', 'Forbidden', 'Invalid', 'RequestEntityTooLarge')),
    },
    Variable: { name: required(identifier), expression: required(notBlank) },
    AuditAnnotation: { key: required(qualifiedName), valueExpression: required(notBlank) },
    ValidatingAdmissionPolicyBinding: { spec: required() },
    ValidatingAdmissionPolicyBindingSpec: {
      policyName: required(dnsSubdomain),
      validationActions: required(),
    },
    ParamRef: { name: pathSegment, parameterNotFoundAction: required(oneOf('Allow', 'Deny')) },
  },
  rules: {
    WebhookClientConfig: oneDestination,
    RuleWithOperations: resourcesDoNotOverlap,
    NamedRuleWithOperations: resourcesDoNotOverlap,
    ValidatingAdmissionPolicySpec: policy,
    ValidatingAdmissionPolicyBindingSpec: ({ validationActions }, broken) => {
      const actions = listOf(validationActions);
      if (actions.includes('Deny') && actions.includes('Warn'))
        broken('Deny and Warn exclude each other', 'validationActions');
    },
    ParamRef: ({ name, selector }, broken) => {
      if ((textOf(name) !== '') === isSet(selector)) broken('paramRef needs either a name or a selector');
    },
  },
};
