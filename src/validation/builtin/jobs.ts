import type { JsonObject } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { cron } from '../syntax/cron.js';
import { timeZone } from '../syntax/time-zone.js';
import { domainPrefixedPath, qualifiedName } from '../syntax/names.js';
import { matching, maxItems, nonNegative, oneOf } from '../syntax/syntax.js';
import { forEachMap, hasItems, isSet, listOf, mapOf, namesIn, numberOf, textOf } from './go-values.js';
import { notEmpty, pointer, required, type Area, type Broken, type Candidate } from './table.js';
import { selectorMatchesTemplate } from './workloads.js';

const MAX_INDEXED_PARALLELISM = 100_000;
const GENERATED_LABEL = /^(batch\.kubernetes\.io\/)?(job-name|controller-uid)$/;

function podsEnd(spec: JsonObject, broken: Broken): void {
  const pod = mapOf(spec.template).spec;
  const policy = textOf(mapOf(pod).restartPolicy) || 'Always';
  if (isSet(pod) && policy === 'Always') {
    broken("a Job's pods need restartPolicy Never or OnFailure", 'template', 'spec', 'restartPolicy');
  }
  if (!isSet(spec.podFailurePolicy)) return;
  if (policy === 'OnFailure') broken('podFailurePolicy needs restartPolicy Never', 'podFailurePolicy');
  if (spec.podReplacementPolicy === 'TerminatingOrFailed') {
    broken('podFailurePolicy needs podReplacementPolicy Failed', 'podReplacementPolicy');
  }
  const names = namesIn([...listOf(mapOf(pod).containers), ...listOf(mapOf(pod).initContainers)]);
  forEachMap(mapOf(spec.podFailurePolicy).rules, ({ action, onExitCodes }, index) => {
    const path = ['podFailurePolicy', 'rules', index];
    const { containerName } = mapOf(onExitCodes);
    if (isSet(containerName) && !names.has(containerName)) {
      broken("containerName must name one of the pod's containers", ...path, 'onExitCodes', 'containerName');
    }
    if (action === 'FailIndex' && !isSet(spec.backoffLimitPerIndex)) {
      broken('FailIndex needs backoffLimitPerIndex', ...path, 'action');
    }
  });
}

function indexes(spec: JsonObject, broken: Broken, isTemplate: boolean): void {
  if (isSet(spec.maxFailedIndexes) && !isSet(spec.backoffLimitPerIndex)) {
    broken('maxFailedIndexes needs backoffLimitPerIndex', 'maxFailedIndexes');
  }
  if (spec.completionMode !== 'Indexed') {
    for (const field of ['backoffLimitPerIndex', 'successPolicy']) {
      if (isSet(spec[field])) broken(`${field} needs completionMode Indexed`, field);
    }
    return;
  }
  // A Job with neither completions nor parallelism gets 1 for both. A CronJob's template gets no defaults.
  if (!isSet(spec.completions) && (isTemplate || isSet(spec.parallelism))) {
    broken('completionMode Indexed needs completions', 'completions');
  }
  if (numberOf(spec.parallelism) > MAX_INDEXED_PARALLELISM) {
    broken(`an indexed Job runs at most ${MAX_INDEXED_PARALLELISM} pods at once`, 'parallelism');
  }
  forEachMap(mapOf(spec.successPolicy).rules, ({ succeededCount }, index) => {
    if (numberOf(succeededCount) <= numberOf(spec.completions, 1)) return;
    broken('succeededCount may not be above completions', 'successPolicy', 'rules', index, 'succeededCount');
  });
  if (numberOf(spec.maxFailedIndexes) > numberOf(spec.completions, 1)) {
    broken('maxFailedIndexes may not be above completions', 'maxFailedIndexes');
  }
}

function selector(spec: JsonObject, broken: Broken, isTemplate: boolean): void {
  if (isTemplate) {
    if (isSet(spec.selector)) broken("a CronJob's Jobs get their own selectors", 'selector');
    if (spec.manualSelector === true) broken("a CronJob's Jobs get their own selectors", 'manualSelector');
  } else if (spec.manualSelector === true) {
    if (!isSet(spec.selector)) broken('manualSelector needs a selector', 'selector');
    selectorMatchesTemplate(mapOf(spec.selector), spec.template, broken);
  } else if (Object.keys(mapOf(mapOf(spec.selector).matchLabels)).some((key) => !GENERATED_LABEL.test(key))) {
    broken("a selector of one's own needs manualSelector", 'selector');
  }
}

function jobSpec(spec: JsonObject, broken: Broken, _: Candidate, path: Path): void {
  podsEnd(spec, broken);
  indexes(spec, broken, path.length > 1);
  selector(spec, broken, path.length > 1);
}

function exitCodes({ operator, values }: JsonObject, broken: Broken): void {
  listOf(values).forEach((code, index, codes) => {
    if (operator === 'In' && code === 0) broken('operator In does not take the exit code 0', 'values', index);
    if (index > 0 && numberOf(code) < numberOf(codes[index - 1]))
      broken('exit codes must rise', 'values', index);
  });
}

export const jobs: Area = {
  package: 'io.k8s.api.batch.v1',
  fields: {
    Job: { spec: required() },
    JobSpec: {
      template: required(),
      parallelism: nonNegative,
      completions: nonNegative,
      activeDeadlineSeconds: nonNegative,
      backoffLimit: nonNegative,
      backoffLimitPerIndex: nonNegative,
      maxFailedIndexes: nonNegative,
      ttlSecondsAfterFinished: nonNegative,
      completionMode: notEmpty,
      podReplacementPolicy: notEmpty,
      managedBy: pointer(domainPrefixedPath),
    },
    PodFailurePolicy: { rules: maxItems(20) },
    PodFailurePolicyRule: { action: required() },
    PodFailurePolicyOnExitCodesRequirement: { operator: required(), values: required(maxItems(255)) },
    PodFailurePolicyOnPodConditionsPattern: {
      type: required(qualifiedName),
      status: oneOf('True', 'False', 'Unknown'),
    },
    SuccessPolicy: { rules: required(maxItems(20)) },
    SuccessPolicyRule: {
      succeededCount: nonNegative,
      succeededIndexes: matching('be indexes such as "0,2-4"', /^(?!,)(?!.*,(,|$))[-+\d,]*$/),
    },
    CronJob: { spec: required() },
    CronJobSpec: {
      schedule: required(cron),
      timeZone: pointer(timeZone),
      jobTemplate: required(),
      startingDeadlineSeconds: nonNegative,
      successfulJobsHistoryLimit: nonNegative,
      failedJobsHistoryLimit: nonNegative,
    },
    JobTemplateSpec: { spec: required() },
  },
  rules: {
    Job: ({ metadata, spec }, broken) => {
      if (textOf(mapOf(metadata).name).length <= 63 || mapOf(spec).manualSelector === true) return;
      broken("a Job's name becomes a label, so it may have at most 63 characters", 'metadata', 'name');
    },
    JobSpec: jobSpec,
    PodFailurePolicyRule: ({ onExitCodes, onPodConditions }, broken) => {
      if (isSet(onExitCodes) === hasItems(onPodConditions))
        broken('a rule needs one of onExitCodes and onPodConditions');
    },
    PodFailurePolicyOnExitCodesRequirement: exitCodes,
    SuccessPolicyRule: ({ succeededCount, succeededIndexes }, broken) => {
      if (!isSet(succeededCount) && !isSet(succeededIndexes))
        broken('a rule needs succeededCount or succeededIndexes');
    },
  },
};
