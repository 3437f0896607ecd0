import type { JsonObject } from '../../manifest/json.js';
import { asPrefix, configKey, dnsLabel, dnsSubdomain, isQualifiedName } from '../syntax/names.js';
import { portName, portNumber, portNumberOrName } from '../syntax/network.js';
import { amountOf, ONE } from '../syntax/quantity.js';
import {
  matching,
  nearestOption,
  nonNegative,
  oneOf,
  positive,
  text,
  type Syntax,
} from '../syntax/syntax.js';
import { exactlyOne } from './choices.js';
import { isSet, mapOf, numberOf, textOf } from './go-values.js';
import { CORE, pointer, required, type Area, type Broken } from './table.js';

const envName = matching('be printable ASCII without "="', /^[ -<>-~]+$/);

const METADATA_FIELDS = ['metadata.name', 'metadata.namespace', 'metadata.uid'];

function podField(...others: readonly string[]): Syntax {
  const fields = [...METADATA_FIELDS, ...others];
  const accepts = (path: string): boolean => {
    const [, map, key = ''] = /^metadata\.(labels|annotations)\['(.*)'\]$/.exec(path) ?? [];
    if (map === undefined) return fields.includes(path);
    return isQualifiedName(map === 'labels' ? key : key.toLowerCase());
  };
  const demand = `be one of ${fields.join(', ')}, metadata.labels['KEY'] and metadata.annotations['KEY']`;
  return text(demand, accepts, (path) => nearestOption(path, fields));
}

const envField = podField(
  ...['spec.nodeName', 'spec.serviceAccountName'],
  ...['status.hostIP', 'status.hostIPs', 'status.podIP', 'status.podIPs'],
);
export const volumeField = podField('metadata.labels', 'metadata.annotations');

const containerResource = matching(
  'be "limits." or "requests." and then cpu, memory, ephemeral-storage or hugepages-SIZE',
  /^(limits|requests)\.((cpu|memory|ephemeral-storage)$|hugepages-)/,
);

const BYTE_UNITS = new Set('1 1k 1M 1G 1T 1P 1E 1Ki 1Mi 1Gi 1Ti 1Pi 1Ei'.split(' ').map(amountOf));

function divisorIsUnit({ resource, divisor }: JsonObject, broken: Broken): void {
  const amount = amountOf(divisor);
  if (!amount) return;
  if (textOf(resource).endsWith('.cpu')) {
    if (amount !== ONE && amount !== 1n) broken('the divisor of cpu must be 1m or 1', 'divisor');
  } else if (!BYTE_UNITS.has(amount)) {
    broken('the divisor of bytes must be 1 or one unit, such as 1Mi', 'divisor');
  }
}

function envVar({ value, valueFrom }: JsonObject, broken: Broken): void {
  if (!isSet(valueFrom)) return;
  if (textOf(value) !== '') broken('a variable may have only one of value and valueFrom', 'valueFrom');
  const path = textOf(mapOf(mapOf(valueFrom).fieldRef).fieldPath);
  // The server still reads spec.host as spec.nodeName.
  if (path !== '' && path !== 'spec.host' && !envField.accepts(path)) {
    broken(`a variable's fieldPath must ${envField.demand}`, 'valueFrom', 'fieldRef', 'fieldPath');
  }
}

function probesFitTheirUse(container: JsonObject, broken: Broken): void {
  for (const probe of ['livenessProbe', 'startupProbe']) {
    if (numberOf(mapOf(container[probe]).successThreshold) > 1) {
      broken('only a readiness probe may have a successThreshold above 1', probe, 'successThreshold');
    }
  }
  if (isSet(mapOf(container.readinessProbe).terminationGracePeriodSeconds)) {
    broken('a readiness probe has no grace period', 'readinessProbe', 'terminationGracePeriodSeconds');
  }
}

export const containers: Area = {
  package: CORE,
  fields: {
    Container: {
      name: required(dnsLabel),
      image: required(),
      restartPolicy: pointer(oneOf('Always', 'OnFailure', 'Never')),
    },
    ContainerPort: { name: portName, containerPort: required(portNumber), hostPort: portNumber },
    ContainerResizePolicy: {
      resourceName: required(oneOf('cpu', 'memory')),
      restartPolicy: oneOf('NotRequired', 'RestartContainer'),
    },
    EnvVar: { name: required(envName) },
    EnvFromSource: { prefix: envName },
    ConfigMapEnvSource: { name: required(asPrefix(dnsSubdomain)) },
    SecretEnvSource: { name: required(asPrefix(dnsSubdomain)) },
    ConfigMapKeySelector: { name: required(dnsSubdomain), key: required(configKey) },
    SecretKeySelector: { name: required(dnsSubdomain), key: required(configKey) },
    ObjectFieldSelector: { apiVersion: oneOf('v1'), fieldPath: required() },
    ResourceFieldSelector: { resource: required(containerResource) },
    Probe: {
      initialDelaySeconds: nonNegative,
      timeoutSeconds: nonNegative,
      periodSeconds: nonNegative,
      successThreshold: nonNegative,
      failureThreshold: nonNegative,
      terminationGracePeriodSeconds: pointer(positive),
    },
    ExecAction: { command: required() },
    HTTPGetAction: { port: required(portNumberOrName) },
    HTTPHeader: { name: required(matching('be letters, digits and "-"', /^[-A-Za-z0-9]+$/)) },
    TCPSocketAction: { port: required(portNumberOrName) },
    GRPCAction: { port: required(portNumber) },
    SleepAction: { seconds: nonNegative },
  },
  rules: {
    Container: probesFitTheirUse,
    EnvVar: envVar,
    EnvVarSource: exactlyOne('valueFrom', [
      'fieldRef',
      'resourceFieldRef',
      'configMapKeyRef',
      'secretKeyRef',
    ]),
    EnvFromSource: exactlyOne('an entry of envFrom', ['configMapRef', 'secretRef']),
    ResourceFieldSelector: divisorIsUnit,
    Probe: exactlyOne('a probe', ['exec', 'httpGet', 'tcpSocket', 'grpc']),
    LifecycleHandler: exactlyOne('a handler', ['exec', 'httpGet', 'tcpSocket', 'sleep']),
  },
};
