import type { JsonObject } from '../../manifest/json.js';
import type { Path } from '../../manifest/path.js';
import { contains, isMapped } from '../syntax/ip.js';
import {
  dnsLabel,
  dnsSubdomain,
  domainPrefixedPath,
  isDnsSubdomain,
  nameSyntax,
  pathSegment,
} from '../syntax/names.js';
import { cidr, ipFamily, parseCidr, portName, portNumber, portNumberOrName } from '../syntax/network.js';
import { maxItems, oneOf } from '../syntax/syntax.js';
import { exactlyOne } from './choices.js';
import { hasItems, isSet, listOf, mapOf, numberOf, textOf } from './go-values.js';
import { each, notEmpty, pointer, required, type Area, type Broken, type Candidate } from './table.js';

const INGRESS_CLASS = 'kubernetes.io/ingress.class';
const HOST = 'be a host name in lower case, which may start with "*."';

const isHost = (host: string): boolean => isDnsSubdomain(host.replace(/^\*\./, 'a.'));
const ruleHost = nameSyntax(`${HOST}, and not an IP address`, (host) => isHost(host) && ipFamily(host) === 0);

function ingress({ metadata, spec }: JsonObject, broken: Broken, { isCreate }: Candidate): void {
  const { rules, defaultBackend, ingressClassName } = mapOf(spec);
  if (!hasItems(rules) && !isSet(defaultBackend))
    broken('an Ingress needs rules or a defaultBackend', 'spec');
  const annotated = mapOf(mapOf(metadata).annotations)[INGRESS_CLASS];
  if (isCreate && isSet(annotated) && isSet(ingressClassName) && annotated !== ingressClassName)
    broken(`ingressClassName must match the annotation ${INGRESS_CLASS}`, 'spec', 'ingressClassName');
}

function ingressPath({ path: written, pathType }: JsonObject, broken: Broken): void {
  const path = textOf(written);
  const isPlain = pathType === 'Exact' || pathType === 'Prefix';
  if ((isPlain || path !== '') && !path.startsWith('/')) broken('a path must start with "/"', 'path');
  else if (isPlain && /\/\/|\/\.\.?(\/|$)|%2[fF]/.test(path)) {
    broken('an Exact or Prefix path may not contain "//", "/./", "/../" or "%2F"', 'path');
  }
}

const oneBackend = exactlyOne('a backend', ['service', 'resource']);

function backend(object: JsonObject, broken: Broken, candidate: Candidate, path: Path): void {
  oneBackend(object, broken, candidate, path);
  if (!isSet(object.resource)) return;
  const { apiGroup, kind, name } = mapOf(object.resource);
  if (!dnsSubdomain.accepts(apiGroup ?? null))
    broken(`a group must ${dnsSubdomain.demand}`, 'resource', 'apiGroup');
  if ([kind, name].some((part) => textOf(part) === '' || !pathSegment.accepts(textOf(part)))) {
    broken('a resource needs a kind and a name, with no "/" or "%"', 'resource');
  }
}

function classParameters({ scope, namespace }: JsonObject, broken: Broken): void {
  if ((scope === 'Namespace') !== isSet(namespace))
    broken('namespace and scope Namespace go together', 'namespace');
}

function portRange({ port, endPort }: JsonObject, broken: Broken): void {
  if (!isSet(endPort) || (typeof port === 'number' && port <= numberOf(endPort, port))) return;
  broken('endPort needs a port number that is not above it', 'endPort');
}

function peer({ ipBlock, podSelector, namespaceSelector }: JsonObject, broken: Broken): void {
  if (isSet(ipBlock) === (isSet(podSelector) || isSet(namespaceSelector))) {
    broken('a peer needs either selectors or an ipBlock');
  }
}

function exceptionsLieInside(block: JsonObject, broken: Broken): void {
  const outer = parseCidr(textOf(block.cidr));
  if (outer === undefined || isMapped(outer)) return;
  listOf(block.except).forEach((exception, index) => {
    const inner = parseCidr(textOf(exception));
    if (inner === undefined || isMapped(inner) || (inner.prefix > outer.prefix && contains(outer, inner)))
      return;
    broken('an exception must be a smaller range inside cidr', 'except', index);
  });
}

export const networking: Area = {
  package: 'io.k8s.api.networking.v1',
  fields: {
    IngressSpec: { ingressClassName: pointer(dnsSubdomain) },
    IngressRule: { host: ruleHost },
    IngressTLS: { hosts: each(nameSyntax(HOST, isHost)), secretName: dnsSubdomain },
    HTTPIngressRuleValue: { paths: required() },
    HTTPIngressPath: { pathType: required(), backend: required() },
    IngressServiceBackend: { name: required(dnsLabel), port: required() },
    ServiceBackendPort: { name: portName, number: portNumber },
    IngressClass: { spec: required() },
    IngressClassSpec: { controller: required(domainPrefixedPath) },
    IngressClassParametersReference: {
      apiGroup: pointer(dnsSubdomain),
      kind: required(pathSegment),
      name: required(pathSegment),
      namespace: pointer(dnsLabel),
      scope: pointer(oneOf('Cluster', 'Namespace')),
    },
    NetworkPolicySpec: { policyTypes: each(oneOf('Ingress', 'Egress'), maxItems(2)) },
    NetworkPolicyPort: { port: pointer(portNumberOrName), endPort: pointer(portNumber), protocol: notEmpty },
    IPBlock: { cidr: required(cidr), except: each(cidr) },
    ServiceCIDR: { spec: required() },
    ServiceCIDRSpec: { cidrs: required(each(cidr, maxItems(2))) },
  },
  rules: {
    Ingress: ingress,
    HTTPIngressPath: ingressPath,
    IngressBackend: backend,
    ServiceBackendPort: ({ name, number }, broken) => {
      if (Boolean(name) === Boolean(number)) broken('a port needs either a name or a number');
    },
    IngressClassParametersReference: classParameters,
    NetworkPolicyPort: portRange,
    NetworkPolicyPeer: peer,
    IPBlock: exceptionsLieInside,
    ServiceCIDRSpec: ({ cidrs }, broken) => {
      const [first, second] = listOf(cidrs).map((range) => parseCidr(textOf(range))?.width);
      if (second !== undefined && first === second) broken('each IP family may have one range', 'cidrs', 1);
    },
  },
};
