// Objects close to the line that the API server draws. Each is [what it shows, object, the path of its one error].
// Without a path the server accepts it. test/e2e/corners.test.ts holds that against the real one.
import { crd, deployment, objectOf, service, text, withMetadata } from './samples.js';

const POD = 'spec.template.spec';
const SCHEMA = 'spec.versions[0].schema.openAPIV3Schema.properties.spec';

const core = (kind, spec) => ({ apiVersion: 'v1', kind, metadata: { name: 'a' }, spec });
const quota = (amount) =>
  core('ResourceQuota', { hard: { 'gold.storageclass.storage.k8s.io/requests.storage': amount } });
const sized = (requests, limits) => deployment({ resources: { requests, limits } });
const ranged = (min, max, ratio) =>
  core('LimitRange', {
    limits: [{ type: 'Pod', min: { cpu: min }, max: { cpu: max }, maxLimitRequestRatio: { cpu: ratio } }],
  });
const dividedBy = (divisor) =>
  deployment({
    env: [{ name: 'A', valueFrom: { resourceFieldRef: { resource: 'limits.memory', divisor } } }],
  });

const QUANTITIES = [
  ['a whole amount with a fraction in it', quota('8.3G')],
  ['a fraction', quota('8.0003k'), 'spec.hard.gold.storageclass.storage.k8s.io/requests.storage'],
  ['what rounds up to a whole amount', quota('0.9999')],
  ['one amount in two spellings', sized({ memory: '8.3G' }, { memory: '8300M' })],
  ['amounts that round to the same thousandth', sized({ cpu: '0.0009' }, { cpu: 0.0001 })],
  [
    'one byte too many',
    sized({ memory: '9007199254740993' }, { memory: '8Pi' }),
    `${POD}.containers[0].resources.requests.memory`,
  ],
  ['whole huge pages', sized({ cpu: 1 }, { 'hugepages-1G': '0.067T' })],
  [
    'a part of a huge page',
    sized({ cpu: 1 }, { 'hugepages-2Mi': '3Mi' }),
    `${POD}.containers[0].resources.limits.hugepages-2Mi`,
  ],
  ['the largest ratio', ranged('100m', '700m', '7')],
  ['a ratio above it', ranged('100m', '700m', '7001m'), 'spec.limits[0].maxLimitRequestRatio.cpu'],
  ['a unit in another spelling', dividedBy('0.001G')],
  ['no unit', dividedBy('2Mi'), `${POD}.containers[0].env[0].valueFrom.resourceFieldRef.divisor`],
];

const excepting = (cidr, except) => ({
  ...core('NetworkPolicy', {
    podSelector: {},
    ingress: [{ from: [{ ipBlock: { cidr, except: [except] } }] }],
  }),
  apiVersion: 'networking.k8s.io/v1',
});
const EXCEPT = 'spec.ingress[0].from[0].ipBlock.except[0]';

const ADDRESSES = [
  ['leading zeros', excepting('010.0.0.0/08', '10.01.0.0/16')],
  ['an exception outside its range', excepting('10.0.0.0/8', '11.0.0.0/16'), EXCEPT],
  ['an exception of IPv6', excepting('2001:db8::/32', '2001:0DB8:1::/48')],
  ['an exception of the other family', excepting('::/0', '10.0.0.0/8'), EXCEPT],
];

const withInit = (lifecycle) => deployment({}, { initContainers: [{ name: 'i', image: 'i', lifecycle }] });
const claimFrom = (more) =>
  core('PersistentVolumeClaim', {
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
    dataSourceRef: { apiGroup: 'Snapshot.storage.k8s.io', kind: 'VolumeSnapshot', name: 'a', ...more },
  });

const GATED_PARENTS = [
  ['a source that goes with its namespace', claimFrom({ namespace: 'b' })],
  ['one that lacks its group', claimFrom({ namespace: 'b', apiGroup: undefined })],
  [
    "the same in a pod's template, which keeps the namespace",
    deployment(
      {},
      {
        volumes: [
          {
            name: 'a',
            ephemeral: {
              volumeClaimTemplate: { spec: claimFrom({ namespace: 'b', apiGroup: undefined }).spec },
            },
          },
        ],
      },
    ),
    `${POD}.volumes[0].ephemeral.volumeClaimTemplate.spec.dataSourceRef.apiGroup`,
  ],
  ['a source with no namespace', claimFrom({}), 'spec.dataSourceRef.apiGroup'],
];

const mounting = (source) =>
  deployment(
    { volumeMounts: [{ name: 'a', mountPath: '/a', subPath: '../a' }] },
    { volumes: [{ name: 'a', ...source }] },
  );

/** These need the fields of Kubernetes 1.33. */
export const RECENT_CORNERS = [
  ['a mount that goes with its volume', mounting({ image: { reference: 'a' }, emptyDir: {} })],
  [
    'the same mount of another volume',
    mounting({ emptyDir: {} }),
    `${POD}.containers[0].volumeMounts[0].subPath`,
  ],
  ['a lifecycle that goes with its signal', withInit({ stopSignal: 'SIGTERM' })],
  [
    'a lifecycle that has more',
    withInit({ stopSignal: 'SIGTERM', preStop: { exec: { command: ['a'] } } }),
    `${POD}.initContainers[0].lifecycle`,
  ],
  [
    'a volume that goes with its image',
    deployment({}, { volumes: [{ name: 'A', image: { reference: 'a' } }] }),
  ],
];

const wrongDefault = { ...text, enum: ['TCP'], default: 'tcp' };
const mapOf = (values) => ({ type: 'object', additionalProperties: values });
const defining = (schema) => crd({ v1: schema });

const DEFAULTS = [
  ['a default outside its enum', defining(wrongDefault), `${SCHEMA}.default`],
  ['the same in a map', defining(mapOf(wrongDefault))],
  ['the same deep in a map', defining(mapOf({ type: 'array', items: objectOf({ a: wrongDefault }) }))],
  ['a mistyped default in a map', defining(mapOf({ ...text, default: 1 }))],
  ['a list for a string', defining({ ...text, default: [] }), `${SCHEMA}.default`],
  ['a list for a string with a format', defining({ ...text, format: 'date', default: [] })],
];

const fields = objectOf({
  'a-b': { type: 'integer' },
  namespace: objectOf({ c: { ...text, maxLength: 9 } }),
});
const ruling = (rule) => defining({ ...fields, 'x-kubernetes-validations': [{ rule }] });

const COMPILING = [
  ...[
    '^(?!kube-)',
    '(?<=a)b',
    '(a)\\1',
    'a++',
    'a{1001}',
    '[a',
    '(a',
    '*a',
    '[z-a]',
    '\\u0041',
    'a\\Z',
    '[\\b]',
    '[^]',
    '[a\\1]',
    '(?i)a(?=b)',
    '((?i)a(?=b))',
    '[\\x7a-\\x61]',
    '[\\x4]',
    '\\\\(?=a)',
  ].map((pattern) => [`the pattern ${pattern}`, defining({ ...text, pattern }), `${SCHEMA}.pattern`]),
  ...[
    '(?i)^a$',
    '^((?i)sun|mon)day[\\x60+]$',
    '(?P<a>b)',
    '[[:alpha:]]+',
    '\\pL',
    '\\Q(\\E',
    '[]a]',
    '\\x{41}\\z',
    '\\(?=',
    '[*+]+',
    '^(?i)[(?=]a\\_',
    'a{,9999}',
  ].map((pattern) => [`the pattern ${pattern}`, defining({ ...text, pattern })]),
  ...[
    ...[
      'self.a__dash__b = 1',
      'true and false',
      'true &&',
      '(true',
      'true)',
      '[true)[0]',
      '1 === 1',
      'true | false',
    ],
    ...["'a' == 'a", "'a'.matches('\\d')", 'true ! false', 'has(self.ab)', "self.__namespace__.d == ''"],
    'self.?__namespace__.?d.hasValue()',
  ].map((rule) => [`the rule ${rule}`, ruling(rule), `${SCHEMA}.x-kubernetes-validations[0].rule`]),
  ...[
    ...[
      'self.a__dash__b in [1, -2, 0x1F,]',
      '!!true // a = (',
      "'a'.matches(r'\\d') || 'a'.matches('\\\\d')",
    ],
    ...[
      "'''a'b''' == \"\\x41\\101\\u0041\"",
      '.5 < 1e3 ? 1u == 1u : b"a" != b""',
      'size({?1: self.?a__dash__b}) == 0',
    ],
    ...[
      "self.__namespace__.c.startsWith('self.d')",
      "[{'d': true}].all(self, self.d)",
      "{'self': {'d': true}}.self.d",
    ],
  ].map((rule) => [`the rule ${rule}`, ruling(rule)]),
];

const tuned = (name, host) =>
  deployment({}, { ...host, securityContext: { sysctls: [{ name, value: '1' }] } });
const SYSCTL = `${POD}.securityContext.sysctls[0].name`;

const SYSCTLS = [
  ["the host's network", tuned('net.core.somaxconn', { hostNetwork: true }), SYSCTL],
  ['the same with slashes', tuned('net/core/somaxconn', { hostNetwork: true }), SYSCTL],
  ["the pod's network", tuned('net.core.somaxconn', { hostIPC: true })],
  ["the host's IPC", tuned('kernel.shm_rmid_forced', { hostIPC: true }), SYSCTL],
  ["the pod's IPC", tuned('kernel.shm_rmid_forced', { hostNetwork: true })],
];

const inZone = (timeZone) => ({
  ...core('CronJob', {
    schedule: '@daily',
    timeZone,
    jobTemplate: { spec: { template: deployment({}, { restartPolicy: 'Never' }).spec.template } },
  }),
  apiVersion: 'batch/v1',
});

const ZONES = [
  ...[
    'Europe/Munich',
    'PST',
    'CEST',
    'UTC+2',
    '+02:00',
    'utc',
    'Europe/berlin',
    'US/EASTERN',
    'SystemV/EST5',
    'Local',
    'Berlin',
  ].map((zone) => [`the zone ${zone}`, inZone(zone), 'spec.timeZone']),
  ...['UTC', 'Etc/UTC', 'CET', 'EST5EDT', 'Etc/GMT+2', 'Asia/Kolkata', 'America/Argentina/Buenos_Aires'].map(
    (zone) => [`the zone ${zone}`, inZone(zone)],
  ),
];

export const CORNERS = [
  ...QUANTITIES,
  ...ADDRESSES,
  ...GATED_PARENTS,
  ...DEFAULTS,
  ...COMPILING,
  ...SYSCTLS,
  ...ZONES,
];

const classed = (annotated) =>
  withMetadata(
    {
      ...core('Ingress', {
        ingressClassName: 'nginx',
        defaultBackend: { service: { name: 'web', port: { number: 80 } } },
      }),
      apiVersion: 'networking.k8s.io/v1',
    },
    { annotations: { 'kubernetes.io/ingress.class': annotated } },
  );
const ipFamilies = ['IPv4', 'IPv6'];

/** What the server refuses only of a create that is sent as it is written. */
export const CREATE_CORNERS = [
  ['a null limit', sized({ cpu: '1m' }, { cpu: null }), `${POD}.containers[0].resources.limits.cpu`],
  ['a null limit with no request', sized({ cpu: 0, memory: 1 }, { cpu: null })],
  ['two ingress classes', classed('traefik'), 'spec.ingressClassName'],
  ['one ingress class twice', classed('nginx')],
  [
    'two families in a single stack',
    service({ ipFamilies, ipFamilyPolicy: 'SingleStack' }),
    'spec.ipFamilies',
  ],
  ['two families and no policy', service({ ipFamilies }), 'spec.ipFamilies'],
  ['the same with no address or selector', service({ ipFamilies, clusterIP: 'None' })],
];

const endpoints = (addressType, address) => ({
  apiVersion: 'discovery.k8s.io/v1',
  kind: 'EndpointSlice',
  metadata: { name: 'a' },
  addressType,
  endpoints: [{ addresses: [address] }],
});
const balanced = (range) => service({ type: 'LoadBalancer', loadBalancerSourceRanges: [range] });

/** For a server with the gate StrictIPCIDRValidation on. With it off, all of these are accepted. */
export const STRICT_CORNERS = [
  [
    'bits past the prefix',
    excepting('192.168.1.5/24', '192.168.1.0/25'),
    EXCEPT.replace('except[0]', 'cidr'),
  ],
  ['a leading zero in a prefix', excepting('10.0.0.0/8', '10.0.0.0/016'), EXCEPT],
  ['a range in capitals', excepting('2001:DB8::/32', '2001:0db8:1::/48')],
  ['a leading zero in a range', balanced('010.0.0.0/8'), 'spec.loadBalancerSourceRanges[0]'],
  ['a range with spaces', balanced(' 10.0.0.0/8 ')],
  ['a mapped address', service({ externalIPs: ['::ffff:192.0.2.1'] }), 'spec.externalIPs[0]'],
  ['no cluster address', service({ clusterIP: 'None' })],
  [
    'a name server',
    deployment({}, { dnsConfig: { nameservers: ['192.0.2.01'] } }),
    `${POD}.dnsConfig.nameservers[0]`,
  ],
  ['an alias', deployment({}, { hostAliases: [{ ip: '192.0.02.1' }] }), `${POD}.hostAliases[0].ip`],
  ['an endpoint', endpoints('IPv4', '192.0.2.01'), 'endpoints[0].addresses[0]'],
  ['an endpoint with a name', endpoints('FQDN', 'a.example.com')],
];
