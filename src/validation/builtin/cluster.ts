// Small kinds that configure the cluster itself.
import type { JsonObject } from '../../manifest/json.js';
import { dns1035Label, dnsLabel, dnsSubdomain, qualifiedName } from '../syntax/names.js';
import { portNumber } from '../syntax/network.js';
import { between, nonNegative, positive } from '../syntax/syntax.js';
import { noRepeats } from './choices.js';
import { isSet, mapOf, numberOf, textOf } from './go-values.js';
import { finalizersHaveDomains } from './metadata.js';
import { containerResources } from './resources.js';
import { CORE, each, labels, notEmpty, pointer, required, type Area, type Broken } from './table.js';

const MAX_USER_PRIORITY = 1_000_000_000;

export const namespaces: Area = {
  package: CORE,
  fields: { NamespaceSpec: { finalizers: each(qualifiedName) } },
  rules: { NamespaceSpec: ({ finalizers }, broken) => finalizersHaveDomains(finalizers, broken) },
};

function priorityClass({ metadata, value }: JsonObject, broken: Broken): void {
  const name = textOf(mapOf(metadata).name);
  if (name === 'system-node-critical' || name === 'system-cluster-critical') return;
  if (name.startsWith('system-')) broken('names that start with "system-" are reserved', 'metadata', 'name');
  if (numberOf(value) > MAX_USER_PRIORITY) broken(`values above ${MAX_USER_PRIORITY} are reserved`, 'value');
}

export const priorityClasses: Area = {
  package: 'io.k8s.api.scheduling.v1',
  fields: { PriorityClass: { preemptionPolicy: notEmpty } },
  rules: { PriorityClass: priorityClass },
};

export const runtimeClasses: Area = {
  package: 'io.k8s.api.node.v1',
  fields: {
    RuntimeClass: { handler: required(dnsLabel) },
    Overhead: { podFixed: containerResources },
    Scheduling: { nodeSelector: labels, tolerations: noRepeats },
  },
};

export const leases: Area = {
  package: 'io.k8s.api.coordination.v1',
  fields: { LeaseSpec: { leaseDurationSeconds: pointer(positive), leaseTransitions: nonNegative } },
};

function apiService({ metadata, spec }: JsonObject, broken: Broken): void {
  const { version, group, service, caBundle, insecureSkipTLSVerify } = mapOf(spec);
  const { name } = mapOf(metadata);
  if (isSet(name) && textOf(version) !== '' && name !== `${textOf(version)}.${textOf(group)}`) {
    broken("an APIService's name must be its version, a dot and its group", 'metadata', 'name');
  }
  const trusts = [textOf(caBundle) !== '', insecureSkipTLSVerify === true].filter(Boolean).length;
  if (trusts > 1)
    broken('caBundle and insecureSkipTLSVerify exclude each other', 'spec', 'insecureSkipTLSVerify');
  else if (trusts > 0 && !isSet(service))
    broken('caBundle and insecureSkipTLSVerify need a service', 'spec', 'service');
}

export const apiServices: Area = {
  package: 'io.k8s.kube-aggregator.pkg.apis.apiregistration.v1',
  fields: {
    APIService: { spec: required() },
    APIServiceSpec: {
      group: dnsSubdomain,
      version: required(dns1035Label),
      groupPriorityMinimum: required(between(1, 20_000)),
      versionPriority: required(between(1, 1000)),
    },
    ServiceReference: { name: required(), namespace: required(), port: pointer(portNumber) },
  },
  rules: { APIService: apiService },
};
