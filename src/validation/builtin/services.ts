import type { JsonObject } from '../../manifest/json.js';
import { dnsLabel, dnsSubdomain, isDnsSubdomain, qualifiedName } from '../syntax/names.js';
import { cidr, ipAddress, ipFamily, portNumber, portNumberOrName, routableIp } from '../syntax/network.js';
import { between, maxItems, oneOf, text } from '../syntax/syntax.js';
import { repeats } from './choices.js';
import { forEachMap, hasItems, isSet, listOf, mapOf, numberOf, textOf } from './go-values.js';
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

const TYPES = ['ClusterIP', 'NodePort', 'LoadBalancer', 'ExternalName'];
const ONLY_FOR_LOAD_BALANCERS = ['allocateLoadBalancerNodePorts', 'loadBalancerClass'];
const SOURCE_RANGES = 'service.beta.kubernetes.io/load-balancer-source-ranges';

const clusterIp = {
  ...ipAddress,
  ...text(
    'be an IP address or "None"',
    (value) => value === 'None' || ipAddress.accepts(value),
    oneOf('None').cure,
  ),
};
const paddedCidr = { ...cidr, ...text(cidr.demand, (value) => cidr.accepts(value.trim()), cidr.cure) };
const sessionTimeout = between(1, 86400);

const isHost = (name: string): boolean => isDnsSubdomain(name.replace(/\.$/, ''));

function portsHaveNames({ ports }: JsonObject, broken: Broken): void {
  if (listOf(ports).length < 2) return;
  forEachMap(ports, ({ name }, index) => {
    if (textOf(name) === '') broken('each of several ports needs a name', 'ports', index, 'name');
  });
}

function nodePorts({ ports }: JsonObject, type: string, broken: Broken): void {
  let isRepeat: ((key: string) => boolean) | undefined;
  forEachMap(ports, ({ nodePort, protocol }, index) => {
    if (numberOf(nodePort) === 0) return;
    const path = ['ports', index, 'nodePort'];
    if (type === 'ClusterIP') broken('a nodePort needs type NodePort or LoadBalancer', ...path);
    else if ((isRepeat ??= repeats())(`${textOf(protocol) || 'TCP'}/${numberOf(nodePort)}`)) {
      broken('two ports may not share a nodePort', ...path);
    }
  });
}

function addresses(spec: JsonObject, type: string, broken: Broken): void {
  const [first] = listOf(spec.clusterIPs);
  if (first !== undefined && first !== spec.clusterIP)
    broken('clusterIPs must start with clusterIP', 'clusterIPs');
  if (type === 'ExternalName') {
    if (!isHost(textOf(spec.externalName)))
      broken('type ExternalName needs a host name in lower case', 'externalName');
    if (textOf(spec.clusterIP) !== '') broken('type ExternalName has no cluster IP', 'clusterIP');
    if (hasItems(spec.ipFamilies)) broken('type ExternalName has no IP families', 'ipFamilies');
    if (isSet(spec.ipFamilyPolicy)) broken('type ExternalName has no IP families', 'ipFamilyPolicy');
  } else if (spec.clusterIP !== 'None') {
    if (!hasItems(spec.ports)) broken('a Service needs ports unless it is headless', 'ports');
  } else if (type !== 'ClusterIP') broken('a headless Service must have type ClusterIP', 'clusterIP');
  const families = listOf(spec.ipFamilies);
  if (families.length === 2 && families[0] === families[1])
    broken('each family may be listed once', 'ipFamilies', 1);
}

// An update keeps the stored policy, or drops the second family.
function singleStack(spec: JsonObject, broken: Broken): void {
  const isDualByDefault = spec.clusterIP === 'None' && Object.keys(mapOf(spec.selector)).length === 0;
  if (isSet(spec.ipFamilyPolicy) ? spec.ipFamilyPolicy !== 'SingleStack' : isDualByDefault) return;
  for (const field of ['ipFamilies', 'clusterIPs']) {
    const [first, second] = listOf(spec[field]);
    if (second !== undefined && first !== second)
      broken('two IP families need ipFamilyPolicy PreferDualStack or RequireDualStack', field);
  }
}

function traffic(spec: JsonObject, type: string, broken: Broken): void {
  const isExternal =
    type === 'NodePort' || type === 'LoadBalancer' || (type === 'ClusterIP' && hasItems(spec.externalIPs));
  if (!isExternal && textOf(spec.externalTrafficPolicy) !== '') {
    broken(
      'externalTrafficPolicy needs type NodePort or LoadBalancer, or externalIPs',
      'externalTrafficPolicy',
    );
  }
  if (numberOf(spec.healthCheckNodePort) !== 0 && type !== 'LoadBalancer') {
    broken('healthCheckNodePort needs type LoadBalancer', 'healthCheckNodePort');
  }
  const { timeoutSeconds = 1 } = mapOf(mapOf(spec.sessionAffinityConfig).clientIP);
  if (spec.sessionAffinity === 'ClientIP' && !sessionTimeout.accepts(timeoutSeconds)) {
    broken(
      `the timeout must ${sessionTimeout.demand}`,
      'sessionAffinityConfig',
      'clientIP',
      'timeoutSeconds',
    );
  }
  if (type === 'LoadBalancer') return;
  for (const field of ONLY_FOR_LOAD_BALANCERS) {
    if (isSet(spec[field])) broken(`${field} needs type LoadBalancer`, field);
  }
  if (hasItems(spec.loadBalancerSourceRanges)) {
    broken('loadBalancerSourceRanges needs type LoadBalancer', 'loadBalancerSourceRanges');
  }
}

function serviceSpec(spec: JsonObject, broken: Broken, { isCreate }: Candidate): void {
  portsHaveNames(spec, broken);
  const type = textOf(spec.type) || 'ClusterIP';
  if (!TYPES.includes(type)) return;
  nodePorts(spec, type, broken);
  addresses(spec, type, broken);
  if (isCreate && type !== 'ExternalName') singleStack(spec, broken);
  traffic(spec, type, broken);
}

function sourceRangesAnnotation({ metadata, spec }: JsonObject, broken: Broken): void {
  const ranges = textOf(mapOf(mapOf(metadata).annotations)[SOURCE_RANGES]).trim();
  if (ranges === '' || hasItems(mapOf(spec).loadBalancerSourceRanges)) return;
  if (mapOf(spec).type === 'LoadBalancer' && ranges.split(',').every(paddedCidr.accepts)) return;
  broken(
    'this annotation takes IP ranges, and needs type LoadBalancer',
    'metadata',
    'annotations',
    SOURCE_RANGES,
  );
}

export const services: Area = {
  package: CORE,
  fields: {
    Service: { spec: required() },
    ServiceSpec: {
      selector: labels,
      clusterIP: clusterIp,
      clusterIPs: each(clusterIp, maxItems(2)),
      ipFamilies: maxItems(2),
      ipFamilyPolicy: notEmpty,
      externalIPs: each(routableIp),
      healthCheckNodePort: portNumber,
      internalTrafficPolicy: notEmpty,
      loadBalancerClass: pointer(qualifiedName),
      loadBalancerSourceRanges: each(paddedCidr),
      trafficDistribution: pointer(oneOf('PreferClose', 'PreferSameZone', 'PreferSameNode')),
    },
    ServicePort: {
      name: dnsLabel,
      port: required(portNumber),
      targetPort: portNumberOrName,
      appProtocol: pointer(qualifiedName),
    },
    EndpointAddress: { ip: required(routableIp), hostname: dnsLabel, nodeName: pointer(dnsSubdomain) },
    EndpointPort: { name: dnsLabel, port: required(portNumber), appProtocol: pointer(qualifiedName) },
  },
  rules: {
    Service: sourceRangesAnnotation,
    ServiceSpec: serviceSpec,
    EndpointSubset: (subset, broken) => {
      portsHaveNames(subset, broken);
      if (!hasItems(subset.addresses) && !hasItems(subset.notReadyAddresses))
        broken('a subset needs addresses');
    },
  },
};

function endpointSlice({ addressType, endpoints, ports }: JsonObject, broken: Broken): void {
  const isRepeat = repeats();
  forEachMap(ports, ({ name }, index) => {
    if (isRepeat(textOf(name))) broken('ports need different names', 'ports', index, 'name');
  });
  forEachMap(endpoints, (endpoint, at) => {
    listOf(endpoint.addresses).forEach((item, index) => {
      const address = textOf(item);
      const fits =
        addressType === 'FQDN'
          ? isHost(address) && address.includes('.')
          : routableIp.accepts(address) && !(addressType === 'IPv6' && ipFamily(address) === 4);
      if (!fits)
        broken('an address must be a routable one of the addressType', 'endpoints', at, 'addresses', index);
    });
  });
}

export const endpointSlices: Area = {
  package: 'io.k8s.api.discovery.v1',
  fields: {
    EndpointSlice: { addressType: required(), endpoints: maxItems(1000) },
    Endpoint: {
      // What each must be depends on addressType, so the rule above judges that.
      addresses: required(each({ ...ipAddress, accepts: () => true }, maxItems(100))),
      hostname: pointer(dnsLabel),
      nodeName: pointer(dnsSubdomain),
    },
    EndpointPort: { name: dnsLabel, protocol: notEmpty, appProtocol: pointer(qualifiedName) },
  },
  rules: { EndpointSlice: endpointSlice },
};
