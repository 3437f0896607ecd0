import type { JsonObject } from '../../manifest/json.js';
import { dnsLabel, pathSegment } from '../syntax/names.js';
import { positiveQuantity } from '../syntax/quantity.js';
import { between, nonNegative, oneOf, positive } from '../syntax/syntax.js';
import { needsOnly } from './choices.js';
import { isSet, listOf, mapOf, numberOf, textOf } from './go-values.js';
import { containerResource } from './resources.js';
import {
  isSince,
  pointer,
  required,
  type Area,
  type Broken,
  type CrossCheck,
  type Candidate,
} from './table.js';

const SOURCES = {
  Resource: 'resource',
  ContainerResource: 'containerResource',
  Pods: 'pods',
  Object: 'object',
  External: 'external',
};

const reference = { kind: required(pathSegment), name: required(pathSegment) };
const bounds = { scaleTargetRef: required(), minReplicas: nonNegative, maxReplicas: required(positive) };

function autoscaler(
  { minReplicas, maxReplicas, scaleTargetRef }: JsonObject,
  broken: Broken,
  candidate: Candidate,
): void {
  const { kind, apiVersion } = mapOf(scaleTargetRef);
  if (
    isSince(candidate, 34) &&
    isSet(kind) &&
    kind !== 'ReplicationController' &&
    !/^[^/]+\/[^/]*$/.test(textOf(apiVersion))
  ) {
    broken("the target's apiVersion must have its group, as in apps/v1", 'scaleTargetRef', 'apiVersion');
  }
  if (numberOf(maxReplicas) > 0 && numberOf(minReplicas) > numberOf(maxReplicas)) {
    broken('minReplicas may not be above maxReplicas', 'minReplicas');
  }
}

function scaleToZero({ minReplicas, metrics }: JsonObject, broken: Broken): void {
  if (minReplicas !== 0) return;
  if (listOf(metrics).some((metric) => mapOf(metric).type === 'Object' || mapOf(metric).type === 'External'))
    return;
  broken('scaling to zero needs an Object or External metric', 'minReplicas');
}

function target(fields: readonly string[], isExclusive: boolean): CrossCheck {
  return (source, broken) => {
    if (!isSet(source.target)) return;
    const count = fields.filter((field) => isSet(mapOf(source.target)[field])).length;
    if (count === 0) broken(`this target needs ${fields.join(' or ')}`, 'target');
    if (count > 1 && isExclusive)
      broken(`this target may have only one of ${fields.join(' and ')}`, 'target');
  };
}

const resourceTarget = target(['averageUtilization', 'averageValue'], true);

export const autoscalingV1: Area = {
  package: 'io.k8s.api.autoscaling.v1',
  fields: {
    HorizontalPodAutoscaler: { spec: required() },
    HorizontalPodAutoscalerSpec: { ...bounds, targetCPUUtilizationPercentage: pointer(positive) },
    CrossVersionObjectReference: reference,
  },
  rules: { HorizontalPodAutoscalerSpec: autoscaler },
};

export const autoscaling: Area = {
  package: 'io.k8s.api.autoscaling.v2',
  fields: {
    HorizontalPodAutoscaler: { spec: required() },
    HorizontalPodAutoscalerSpec: bounds,
    CrossVersionObjectReference: reference,
    MetricSpec: { type: required(oneOf(...Object.keys(SOURCES))) },
    ResourceMetricSource: { name: required(), target: required() },
    ContainerResourceMetricSource: {
      name: required(containerResource),
      container: required(dnsLabel),
      target: required(),
    },
    PodsMetricSource: { metric: required(), target: required() },
    ObjectMetricSource: { describedObject: required(), metric: required(), target: required() },
    ExternalMetricSource: { metric: required(), target: required() },
    MetricIdentifier: { name: required(pathSegment) },
    MetricTarget: {
      type: required(oneOf('Utilization', 'Value', 'AverageValue')),
      value: pointer(positiveQuantity),
      averageValue: pointer(positiveQuantity),
      averageUtilization: pointer(positive),
    },
    HPAScalingRules: {
      stabilizationWindowSeconds: between(0, 3600),
      policies: { demand: 'not be empty', accepts: (list) => !Array.isArray(list) || list.length > 0 },
      selectPolicy: pointer(oneOf('Max', 'Min', 'Disabled')),
    },
    HPAScalingPolicy: {
      type: required(oneOf('Pods', 'Percent')),
      value: required(positive),
      periodSeconds: required(between(1, 1800)),
    },
  },
  rules: {
    HorizontalPodAutoscalerSpec: (spec, broken, candidate) => {
      autoscaler(spec, broken, candidate);
      scaleToZero(spec, broken);
    },
    MetricSpec: (metric, broken) => needsOnly(metric, broken, 'type', SOURCES),
    ResourceMetricSource: resourceTarget,
    ContainerResourceMetricSource: resourceTarget,
    PodsMetricSource: target(['averageValue'], false),
    ObjectMetricSource: target(['value', 'averageValue'], false),
    ExternalMetricSource: target(['value', 'averageValue'], true),
  },
};
