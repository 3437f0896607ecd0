import type { Json, JsonObject } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { dnsLabel, dnsSubdomain, isDnsSubdomain, qualifiedName } from '../syntax/names.js';
import { ipAddress } from '../syntax/network.js';
import { between, MAX_INT32, maxItems, oneOf, text } from '../syntax/syntax.js';
import { exactlyOne, repeats } from './choices.js';
import { forEachMap, hasItems, isSet, listOf, mapOf, namesIn, numberOf, textOf } from './go-values.js';
import { containerResources } from './resources.js';
import {
  CORE,
  each,
  labels,
  notEmpty,
  pointer,
  required,
  type Area,
  type Broken,
  type Candidate,
} from './table.js';

const DEFAULT_GRACE_SECONDS = 30;
const ONLY_FOR_SIDECARS = ['lifecycle', 'livenessProbe', 'readinessProbe', 'startupProbe'];

const searchDomain = text(
  'be a domain name',
  (value) => value === '.' || isDnsSubdomain(value.replace(/\.$/, '').replaceAll('_', 'a')),
);

export function forEachContainer(
  spec: JsonObject,
  visit: (container: JsonObject, list: string, index: number) => void,
): void {
  forEachMap(spec.containers, (container, index) => visit(container, 'containers', index));
  forEachMap(spec.initContainers, (container, index) => visit(container, 'initContainers', index));
}

function initContainers(spec: JsonObject, broken: Broken): void {
  if (!hasItems(spec.initContainers)) return;
  const taken = namesIn(spec.containers);
  forEachMap(spec.initContainers, (container, index) => {
    if (textOf(container.name) !== '' && taken.has(container.name)) {
      broken('an init container may not have the name of a container', 'initContainers', index, 'name');
    }
    if (container.restartPolicy === 'Always') return;
    for (const field of ONLY_FOR_SIDECARS) {
      if (!isSet(container[field])) continue;
      broken('an init container needs restartPolicy Always to have this', 'initContainers', index, field);
    }
  });
}

function hostPorts(spec: JsonObject, broken: Broken): void {
  let isRepeat: ((key: string) => boolean) | undefined;
  forEachMap(spec.containers, ({ ports }, container) => {
    forEachMap(ports, ({ hostPort, containerPort, hostIP, protocol }, index) => {
      if (numberOf(hostPort) === 0) return;
      const path = ['containers', container, 'ports', index, 'hostPort'];
      if (spec.hostNetwork === true && hostPort !== containerPort) {
        broken('with hostNetwork, hostPort must equal containerPort', ...path);
      }
      const key = `${textOf(hostIP)}/${textOf(protocol) || 'TCP'}/${numberOf(hostPort)}`;
      if ((isRepeat ??= repeats())(key)) broken('a pod may use each hostPort only once', ...path);
    });
  });
}

function containersFitPod(spec: JsonObject, broken: Broken): void {
  let claims: Set<Json | undefined> | undefined;
  const grace = numberOf(spec.terminationGracePeriodSeconds, DEFAULT_GRACE_SECONDS);
  forEachContainer(spec, ({ resources, lifecycle }, list, at) => {
    forEachMap(mapOf(resources).claims, ({ name }, index) => {
      if (textOf(name) === '' || (claims ??= namesIn(spec.resourceClaims)).has(name)) return;
      broken(
        "a claim must name one of the pod's resourceClaims",
        list,
        at,
        'resources',
        'claims',
        index,
        'name',
      );
    });
    for (const hook in mapOf(lifecycle)) {
      if (numberOf(mapOf(mapOf(mapOf(lifecycle)[hook]).sleep).seconds) <= Math.max(grace, 1)) continue;
      broken(
        'a sleep may not outlast terminationGracePeriodSeconds',
        list,
        at,
        'lifecycle',
        hook,
        'sleep',
        'seconds',
      );
    }
  });
}

function podSpec(spec: JsonObject, broken: Broken, _: Candidate, path: Path): void {
  initContainers(spec, broken);
  hostPorts(spec, broken);
  containersFitPod(spec, broken);
  if (spec.dnsPolicy === 'None' && !hasItems(mapOf(spec.dnsConfig).nameservers)) {
    broken('dnsPolicy None needs dnsConfig.nameservers', 'dnsPolicy');
  }
  if (hasItems(spec.ephemeralContainers)) {
    broken('ephemeral containers can only be added to a running pod', 'ephemeralContainers');
  }
  if (textOf(spec.serviceAccountName) === '' && !dnsSubdomain.accepts(textOf(spec.serviceAccount) || 'a')) {
    broken(`a service account's name must ${dnsSubdomain.demand}`, 'serviceAccount');
  }
  if (path.length > 1) return;
  if (textOf(spec.nodeName) !== '' && hasItems(spec.schedulingGates)) {
    broken('a pod with scheduling gates may not have a nodeName', 'schedulingGates');
  }
  forEachContainer(spec, ({ image }, list, index) => {
    if (/^\s|\s$/.test(textOf(image)))
      broken("a pod's image may have no space around it", list, index, 'image');
  });
}

const APPARMOR = 'container.apparmor.security.beta.kubernetes.io/';
const SECCOMP =
  /^(seccomp\.security\.alpha\.kubernetes\.io\/pod$|container\.seccomp\.security\.alpha\.kubernetes\.io\/)/;
const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';

function podAnnotations({ metadata, spec }: JsonObject, broken: Broken): void {
  const annotations = mapOf(mapOf(metadata).annotations);
  let names: Set<Json | undefined> | undefined;
  for (const key in annotations) {
    if (!isSet(annotations[key])) continue;
    const value = textOf(annotations[key]);
    let rule: string | undefined;
    if (key.startsWith(APPARMOR)) {
      names ??= namesIn([...listOf(mapOf(spec).containers), ...listOf(mapOf(spec).initContainers)]);
      if (!names.has(key.slice(APPARMOR.length))) rule = 'an AppArmor annotation must name a container';
      else if (!/^(runtime\/default$|unconfined$|localhost\/|$)/.test(value)) {
        rule = 'an AppArmor profile must be runtime/default, unconfined or localhost/NAME';
      }
    } else if (SECCOMP.test(key) && !/^((runtime|docker)\/default$|unconfined$|localhost\/)/.test(value)) {
      rule = 'a seccomp profile must be runtime/default, unconfined or localhost/PATH';
    } else if (key === DELETION_COST && !/^(0|-\d{1,10}|[1-9]\d{0,9})$/.test(value)) {
      rule = 'a deletion cost must be a 32-bit integer';
    }
    if (rule !== undefined) broken(rule, 'metadata', 'annotations', key);
  }
}

export const pods: Area = {
  package: CORE,
  fields: {
    Pod: { spec: required() },
    PodTemplate: { template: required() },
    PodTemplateSpec: { spec: required() },
    PodSpec: {
      containers: required(),
      activeDeadlineSeconds: pointer(between(1, MAX_INT32)),
      hostname: dnsLabel,
      subdomain: dnsLabel,
      nodeName: dnsSubdomain,
      nodeSelector: labels,
      overhead: containerResources,
      preemptionPolicy: notEmpty,
      priorityClassName: dnsSubdomain,
      runtimeClassName: pointer(dnsSubdomain),
      serviceAccountName: dnsSubdomain,
    },
    HostAlias: { ip: required(ipAddress), hostnames: each(dnsSubdomain) },
    PodDNSConfig: { nameservers: each(ipAddress, maxItems(3)), searches: each(searchDomain, maxItems(32)) },
    PodDNSConfigOption: { name: required() },
    PodOS: { name: required(oneOf('linux', 'windows')) },
    PodReadinessGate: { conditionType: required(qualifiedName) },
    PodSchedulingGate: { name: required(qualifiedName) },
    PodResourceClaim: {
      name: required(dnsLabel),
      resourceClaimName: pointer(dnsSubdomain),
      resourceClaimTemplateName: pointer(dnsSubdomain),
    },
  },
  rules: {
    Pod: podAnnotations,
    PodTemplateSpec: podAnnotations,
    PodSpec: podSpec,
    PodResourceClaim: exactlyOne('a claim', ['resourceClaimName', 'resourceClaimTemplateName']),
  },
};
