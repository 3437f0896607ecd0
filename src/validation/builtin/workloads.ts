import { valueAt, type Json, type JsonObject } from '../../manifest/json.js';
import { dnsLabel } from '../syntax/names.js';
import { advice, nonNegative, oneOf, type Syntax } from '../syntax/syntax.js';
import { atMostOne } from './choices.js';
import { forEachMap, hasItems, isSet, listOf, mapOf, numberOf, textOf } from './go-values.js';
import {
  CORE,
  isSince,
  notEmpty,
  pointer,
  required,
  type Area,
  type Broken,
  type Field,
  type Candidate,
} from './table.js';

const DEFAULT_PROGRESS_DEADLINE = 600;

function countOrPercent(most: number, demand: string): Field {
  const syntax: Syntax = {
    demand,
    accepts: (value) =>
      typeof value === 'string'
        ? /^\d+%$/.test(value) && parseInt(value) <= most
        : nonNegative.accepts(value),
    cure: (value) => (/^\d+$/.test(textOf(value)) ? advice('remove the quotes') : undefined),
  };
  return pointer(syntax);
}

const surge = countOrPercent(Infinity, 'be a number that is not negative, or a percentage');
const share = countOrPercent(100, 'be a number that is not negative, or a percentage up to 100%');
const retention = oneOf('Retain', 'Delete');

const isZero = (value: Json | undefined): boolean => value === 0 || /^0+%$/.test(textOf(value));

function meets(labels: JsonObject, { key, operator, values }: JsonObject): boolean {
  const label = valueAt(labels, textOf(key));
  // A null label is empty on a create, and absent after a patch.
  if (label === null) return true;
  const isListed = label !== undefined && listOf(values).some((value) => textOf(value) === label);
  if (operator === 'In') return isListed;
  if (operator === 'NotIn') return !isListed;
  return operator === 'Exists' ? label !== undefined : operator !== 'DoesNotExist' || label === undefined;
}

export function selectorMatchesTemplate(
  selector: JsonObject,
  template: Json | undefined,
  broken: Broken,
): void {
  if (!isSet(template)) return;
  const labels = mapOf(mapOf(mapOf(template).metadata).labels);
  const wanted = mapOf(selector.matchLabels);
  let matches = listOf(selector.matchExpressions).every((requirement) => meets(labels, mapOf(requirement)));
  for (const key in wanted) {
    matches &&= wanted[key] === null || (labels[key] === null ? '' : labels[key]) === wanted[key];
  }
  if (!matches) broken("the template's labels must match the selector", 'template', 'metadata', 'labels');
}

function podsRunForever({ template }: JsonObject, broken: Broken): void {
  const { restartPolicy, activeDeadlineSeconds } = mapOf(mapOf(template).spec);
  if (restartPolicy === 'Never' || restartPolicy === 'OnFailure') {
    broken("this kind's pods must have restartPolicy Always", 'template', 'spec', 'restartPolicy');
  }
  if (isSet(activeDeadlineSeconds)) {
    broken("this kind's pods may not have a deadline", 'template', 'spec', 'activeDeadlineSeconds');
  }
}

function controller(spec: JsonObject, broken: Broken): void {
  const selector = mapOf(spec.selector);
  if (
    isSet(spec.selector) &&
    Object.keys(mapOf(selector.matchLabels)).length === 0 &&
    !hasItems(selector.matchExpressions)
  ) {
    broken('the selector needs matchLabels or matchExpressions', 'selector');
  }
  selectorMatchesTemplate(selector, spec.template, broken);
  podsRunForever(spec, broken);
}

function deployment(spec: JsonObject, broken: Broken): void {
  controller(spec, broken);
  const deadline = numberOf(spec.progressDeadlineSeconds, DEFAULT_PROGRESS_DEADLINE);
  if (deadline >= 0 && deadline <= numberOf(spec.minReadySeconds)) {
    broken(
      'progressDeadlineSeconds, 600 by default, must be above minReadySeconds',
      'progressDeadlineSeconds',
    );
  }
}

function deploymentStrategy({ type, rollingUpdate }: JsonObject, broken: Broken): void {
  const { maxSurge, maxUnavailable } = mapOf(rollingUpdate);
  if (type === 'Recreate' && isSet(rollingUpdate))
    broken('type Recreate takes no rollingUpdate', 'rollingUpdate');
  else if (isZero(maxSurge) && isZero(maxUnavailable)) {
    broken('maxSurge and maxUnavailable may not both be zero', 'rollingUpdate');
  }
}

function daemonSetUpdate({ maxSurge, maxUnavailable }: JsonObject, broken: Broken): void {
  if (isZero(maxSurge ?? 0) !== isZero(maxUnavailable ?? 1)) return;
  broken('exactly one of maxSurge and maxUnavailable, which is 1 by default, must be zero');
}

function statefulSet(spec: JsonObject, broken: Broken, candidate: Candidate): void {
  controller(spec, broken);
  forEachMap(isSince(candidate, 34) ? spec.volumeClaimTemplates : undefined, ({ metadata }, index) => {
    if (dnsLabel.accepts(textOf(mapOf(metadata).name))) return;
    broken(
      `a claim template's name must ${dnsLabel.demand}`,
      'volumeClaimTemplates',
      index,
      'metadata',
      'name',
    );
  });
  const { type, rollingUpdate } = mapOf(spec.updateStrategy);
  if ((type === 'OnDelete' || type === 'Recreate') && isSet(rollingUpdate)) {
    broken(`type ${type} takes no rollingUpdate`, 'updateStrategy', 'rollingUpdate');
  }
  if (isZero(mapOf(rollingUpdate).maxUnavailable)) {
    broken('maxUnavailable may not be zero', 'updateStrategy', 'rollingUpdate', 'maxUnavailable');
  }
}

const controllerFields = { selector: required(), template: required(), minReadySeconds: nonNegative };

export const workloads: Area = {
  package: 'io.k8s.api.apps.v1',
  fields: {
    Deployment: { spec: required() },
    DeploymentSpec: {
      ...controllerFields,
      replicas: nonNegative,
      revisionHistoryLimit: nonNegative,
      progressDeadlineSeconds: nonNegative,
    },
    RollingUpdateDeployment: { maxSurge: surge, maxUnavailable: share },
    ReplicaSet: { spec: required() },
    ReplicaSetSpec: { ...controllerFields, replicas: nonNegative },
    DaemonSet: { spec: required() },
    DaemonSetSpec: { ...controllerFields, revisionHistoryLimit: nonNegative },
    RollingUpdateDaemonSet: { maxSurge: share, maxUnavailable: share },
    StatefulSet: { spec: required() },
    StatefulSetSpec: { ...controllerFields, replicas: nonNegative, serviceName: dnsLabel },
    StatefulSetOrdinals: { start: nonNegative },
    StatefulSetPersistentVolumeClaimRetentionPolicy: { whenDeleted: retention, whenScaled: retention },
    RollingUpdateStatefulSetStrategy: { partition: nonNegative, maxUnavailable: share },
  },
  rules: {
    DeploymentSpec: deployment,
    DeploymentStrategy: deploymentStrategy,
    ReplicaSetSpec: controller,
    DaemonSetSpec: controller,
    RollingUpdateDaemonSet: daemonSetUpdate,
    StatefulSetSpec: statefulSet,
  },
};

export const replicationControllers: Area = {
  package: CORE,
  fields: {
    ReplicationController: { spec: required() },
    ReplicationControllerSpec: { template: required(), replicas: nonNegative, minReadySeconds: nonNegative },
  },
  rules: {
    ReplicationControllerSpec: (spec, broken) => {
      const selectable = { ...mapOf(spec.selector), ...mapOf(mapOf(mapOf(spec.template).metadata).labels) };
      if (Object.keys(selectable).length === 0)
        broken('there must be a selector, or labels in the template', 'selector');
      selectorMatchesTemplate({ matchLabels: spec.selector }, spec.template, broken);
      podsRunForever(spec, broken);
    },
  },
};

export const disruptionBudgets: Area = {
  package: 'io.k8s.api.policy.v1',
  fields: {
    PodDisruptionBudgetSpec: {
      minAvailable: share,
      maxUnavailable: share,
      unhealthyPodEvictionPolicy: notEmpty,
    },
  },
  rules: { PodDisruptionBudgetSpec: atMostOne('a budget', ['minAvailable', 'maxUnavailable']) },
};
