// Requests and limits, and the quotas and ranges that bound them.
import type { Json, JsonObject } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { isQualifiedName } from '../syntax/names.js';
import { amountOf, dividedUp, exceeds, nonNegativeQuantity, ONE } from '../syntax/quantity.js';
import { nearestOption, text, type Syntax } from '../syntax/syntax.js';
import { listOf, mapOf } from './go-values.js';
import { valuesFitOperator } from './metadata.js';
import { CORE, required, type Area, type Broken, type Field, type Candidate } from './table.js';

const COMPUTE = ['cpu', 'memory', 'ephemeral-storage'];
const COUNTED = [
  ...['pods', 'services', 'services.nodeports', 'services.loadbalancers', 'replicationcontrollers'],
  ...['resourcequotas', 'secrets', 'configmaps', 'persistentvolumeclaims'],
];
const STANDARD = [
  ...COMPUTE.flatMap((name) => [name, `requests.${name}`, `limits.${name}`]),
  ...['storage', 'requests.storage', ...COUNTED],
];

function nameAmong(demand: string, names: readonly string[], pattern: RegExp): Syntax {
  return text(
    `${demand}, or a name with a prefix such as "example.com/"`,
    (name) => names.includes(name) || (pattern.test(name) && isQualifiedName(name)),
    (name) => nearestOption(name, names),
  );
}

export const containerResource = nameAmong(
  'be cpu, memory, ephemeral-storage or hugepages-SIZE',
  COMPUTE,
  /^hugepages-|\//,
);
const anyResource = nameAmong(
  'be a standard resource such as requests.cpu',
  STANDARD,
  /^(requests\.)?hugepages-|\//,
);
const limitType = nameAmong(
  'be Pod, Container or PersistentVolumeClaim',
  ['Pod', 'Container', 'PersistentVolumeClaim'],
  /\//,
);

export const containerResources: Field = { keys: containerResource, each: nonNegativeQuantity };

const isExtended = (name: string): boolean =>
  name.includes('/') && !name.includes('kubernetes.io/') && !name.startsWith('requests.');
const isHugePages = (name: string): boolean => name.startsWith('hugepages-');

function countsAreWhole(owner: JsonObject, field: string, broken: Broken): void {
  const amounts = mapOf(owner[field]);
  for (const name in amounts) {
    if (!isExtended(name) && !COUNTED.includes(name)) continue;
    if ((amountOf(amounts[name]) ?? 0n) % ONE !== 0n)
      broken('this resource comes in whole numbers', field, name);
  }
}

function requestsFitLimits(
  resources: JsonObject,
  broken: Broken,
  { sendsNulls }: Candidate,
  _: Path,
  warn: Broken,
): void {
  const [requests, limits] = [mapOf(resources.requests), mapOf(resources.limits)];
  for (const name in requests) {
    const [request, limit] = [amountOf(requests[name]), amountOf(limits[name])];
    if (limits[name] === null && exceeds(request, 0n))
      (sendsNulls ? broken : warn)(
        'the server takes a null limit for 0, which is below the request',
        'limits',
        name,
      );
    else if (exceeds(request, limit)) broken('a request may not be above its limit', 'requests', name);
    else if (request === undefined || !(isExtended(name) || isHugePages(name))) continue;
    else if (limits[name] === undefined || exceeds(limit, request)) {
      broken('a request for huge pages or an extended resource needs an equal limit', 'requests', name);
    }
  }
  countsAreWhole(resources, 'limits', broken);
  for (const name in limits) {
    if (!isHugePages(name)) continue;
    const [page, amount = 0n] = [amountOf(name.slice('hugepages-'.length)), amountOf(limits[name])];
    if (!page || (dividedUp(amount, ONE) * ONE) % page !== 0n)
      broken('huge pages come in multiples of their size', 'limits', name);
  }
}

function hugePagesHaveCompany({ resources }: JsonObject, broken: Broken): void {
  const { limits, requests } = mapOf(resources);
  for (const name in mapOf(limits)) {
    if (!isHugePages(name)) continue;
    const all = { ...mapOf(limits), ...mapOf(requests) };
    if (all.cpu === undefined && all.memory === undefined)
      broken('huge pages need cpu or memory too', 'resources');
    return;
  }
}

const RISING = ['min', 'defaultRequest', 'default', 'max'];

function limitRangeItem(item: JsonObject, broken: Broken): void {
  const isCompute = item.type === 'Pod' || item.type === 'Container';
  const names = isCompute ? containerResource : anyResource;
  for (const field of [...RISING, 'maxLimitRequestRatio']) {
    for (const name in mapOf(item[field])) {
      const isDefault = field.startsWith('default');
      if (isDefault && item.type === 'Pod') broken('a limit of type Pod has no defaults', field, name);
      else if (!names.accepts(name)) broken(`a resource's name must ${names.demand}`, field, name);
    }
  }
  RISING.forEach((lower, index) => {
    for (const [name, amount] of Object.entries(mapOf(item[lower]))) {
      const upper = RISING.slice(index + 1).find((field) => isAbove(amount, mapOf(item[field])[name]));
      if (upper !== undefined) broken(`${lower} may not be above ${upper}`, lower, name);
    }
  });
  for (const [name, ratio] of Object.entries(mapOf(item.maxLimitRequestRatio))) {
    const [min = 0n, max] = [amountOf(mapOf(item.min)[name]), amountOf(mapOf(item.max)[name])];
    const most = min > 0 && max !== undefined ? dividedUp(max * ONE, min) : undefined;
    if (isAbove(1, ratio) || exceeds(amountOf(ratio), most)) {
      broken('the ratio must be between 1 and max divided by min', 'maxLimitRequestRatio', name);
    }
  }
  if (
    item.type === 'PersistentVolumeClaim' &&
    mapOf(item.min).storage === undefined &&
    mapOf(item.max).storage === undefined
  ) {
    broken('a limit of type PersistentVolumeClaim needs min.storage or max.storage');
  }
}

function isAbove(value: Json | undefined, bound: Json | undefined): boolean {
  const [amount, most] = [amountOf(value), amountOf(bound)];
  return amount !== undefined && most !== undefined && most >= 0 && exceeds(amount, most);
}

const POD_SCOPES: readonly Json[] = [
  'Terminating',
  'NotTerminating',
  'BestEffort',
  'NotBestEffort',
  'CrossNamespacePodAffinity',
];

function resourceQuota(spec: JsonObject, broken: Broken): void {
  countsAreWhole(spec, 'hard', broken);
  const selected = listOf(mapOf(spec.scopeSelector).matchExpressions).map(
    (term) => mapOf(term).scopeName ?? '',
  );
  for (const [field, scopes] of [
    ['scopes', listOf(spec.scopes)],
    ['scopeSelector', selected],
  ] as const) {
    for (const scope of ['Terminating', 'BestEffort']) {
      if (scopes.includes(scope) && scopes.includes(`Not${scope}`)) {
        broken(`the scopes ${scope} and Not${scope} exclude each other`, field);
      }
    }
    if (!scopes.some((scope) => POD_SCOPES.includes(scope) || scope === 'PriorityClass')) continue;
    const tracked = scopes.includes('BestEffort') ? /^pods$/ : /^pods$|cpu$|memory$/;
    for (const name in mapOf(spec.hard)) {
      if (name !== 'storage' && STANDARD.includes(name) && !tracked.test(name)) {
        broken("the quota's scopes do not apply to this resource", 'hard', name);
      }
    }
  }
}

function scopeRequirement(requirement: JsonObject, broken: Broken): void {
  const { scopeName = '', operator = 'Exists' } = requirement;
  if (POD_SCOPES.includes(scopeName) && operator !== 'Exists')
    broken('this scope takes only Exists', 'operator');
  else valuesFitOperator(requirement, broken);
}

export const resources: Area = {
  package: CORE,
  fields: {
    ResourceRequirements: { limits: containerResources, requests: containerResources },
    ResourceClaim: { name: required() },
    LimitRangeItem: { type: required(limitType) },
    ResourceQuotaSpec: { hard: { keys: anyResource, each: nonNegativeQuantity } },
    ScopedResourceSelectorRequirement: { scopeName: required(), operator: required() },
  },
  rules: {
    Container: hugePagesHaveCompany,
    ResourceRequirements: requestsFitLimits,
    LimitRangeItem: limitRangeItem,
    ResourceQuotaSpec: resourceQuota,
    ScopedResourceSelectorRequirement: scopeRequirement,
  },
};
