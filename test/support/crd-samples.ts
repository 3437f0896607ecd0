// Schemas, each with values on both sides of it. The API server says which side each is on.
import { objectOf, text } from './samples.js';

const short = { ...text, maxLength: 80 };
const integer = { type: 'integer' };
const listOf = (items, more = {}) => ({ type: 'array', items, maxItems: 8, ...more });
const mapOf = (values) => ({ type: 'object', additionalProperties: values, maxProperties: 8 });
const formatted = (format) => ({ ...short, format });
const words = (line) => ['', ...line.split(' | ')];
const needs = (...fields) => fields.map((field) => ({ required: [field] }));
const trio = objectOf({ a: short, b: short, c: short });
const TRIOS = [
  {},
  { a: 'a' },
  { b: 'b' },
  { a: 'a', b: 'b' },
  { a: 'a', b: 'a', c: 'c' },
  { a: null, b: 'b' },
  { a: 'a', x: 1 },
];

const ADDRESSES = words(
  '192.0.2.1 | 192.0.02.1 | 192.0.2 | 192.0.2.256 | 192.0.2.1. | 127.0.0.1 | 0.0.0.0 | 169.254.1.1 | 224.0.0.1 | 239.1.1.1 | 255.255.255.255 | ' +
    ':: | ::1 | 2001:db8::1 | 2001:DB8::1 | 2001:db8:0:0:1:0:0:1 | 2001:db8::1:0:0:1 | 1:2:3:4:5:6:7:: | 1::2::3 | fe80::1 | fe80::1%eth0 | ff02::1 | ' +
    'ff05::1 | ::ffff:192.0.2.1 | ::192.0.2.1 | [::1] | 1:2:3:4:5:6:7:8:9 | host',
);
const NETWORKS = words(
  '192.0.2.0/24 | 192.0.2.1/24 | 192.0.2.0/33 | 192.0.2.0/024 | 192.00.2.0/24 | 192.0.2.0 | 192.0.2.0/ | 192.0.0.0/16 | 192.0.2.128/25 | ' +
    '0.0.0.0/0 | 2001:db8::/32 | 2001:db8::1/129 | ::/0 | ::ffff:192.0.2.0/120',
);
const URLS = words(
  'https://example.com | HTTPS://example.com:8443/a%20b?k=v&k=w#top | https://u:p@example.com/a b/é | https://[::1]:80/ | https://[::1 | ' +
    'https://exa mple.com | https://example.com:port | https://example.com/%zz | https://example.com?%zz | https://example.com/#%zz | ' +
    'https://example.com#top | https:// | https:example | /path | //example.com/a | example.com | example.com:80 | 1a://b | :a | * | ' +
    'https://a^b@example.com | https://%41.com | https://bücher.example | https://example.com/\n | https://example.com/?k=v;w&k=a+b',
);
const DURATIONS = words(
  '0 | 1 | 1s | -1.5h | +1h30m | .5s | 1.s | .s | 90m | 1µs | 1d | 3 days | 2 Weeks | 1y | P1D | 1h 30m | s | 9999999999h',
);
const TIMES = words(
  '2027-01-02T03:04:05Z | 2027-01-02t03:04:05z | 2027-01-02T03:04:05.123456789+02:00 | 2027-01-02T03:04:05 | 2027-01-02 03:04:05Z | ' +
    '2027-02-29T00:00:00Z | 2028-02-29T23:59:59Z | 2027-01-02T24:00:00Z | 2027-01-02T23:59:60Z | 1969-12-31T23:59:59.5Z | 2027-01-02 | 2027-1-2 | 2027-13-01',
);
const UUIDS = words(
  '123e4567-e89b-32d3-a456-426614174000 | 123E4567E89B42D3A456426614174000 | 123e4567-e89b-52d3-8456-426614174000 | ' +
    '123e4567-e89b-42d3-c456-426614174000 | 123e4567-e89b-42d3-a456-42661417400',
);
const ISBNS = words('0321751043 | 0-321-75104-4 | 080442957X | 978-0321751041 | 9780321751042');
const NAMES = words(
  `web | Web | web- | 1web | a.b | a..b | a_b | example.com/Web | /web | a/b/c | - | ${'a'.repeat(64)}`,
);
const TEXTS = words(
  'a | abc | ABC | a,b,,c | Éé𝒜bc |  a\u0085 | \ufeffa | a1b22c333 | aaa | 12 | +7 | 0x10 | 1.5 | true',
);
const QUANTITIES = words(
  '1 | 1Gi | 1024Mi | 1G | 500m | 0.5 | -1 | +1k | 1e3 | 1E | 1.5Gi | 1GB | 1 Gi | . | Gi | 1e | 1n | 0.0000000001 | 1K',
);
const VERSIONS = words(
  '1.2.3 | 1.10.0 | v1.2.3 | 1.2 | 01.2.3 | 1.2.3-rc.1 | 1.2.3-rc.10 | 1.2.3-rc | 1.2.3-1 | 1.2.3-01 | 1.2.3+b.1 | v1 | 1.2-rc',
);
const NUMBERS = [-7, -1, 0, 1, 2, 3, 10, 2 ** 40];
const LISTS = [[], ['a'], ['a', 'b'], ['b', 'a'], ['a', 'a'], ['a', 'b', 'c'], ['𝒜', '\uffff']];
const COUNTS = [[], [1], [1, 2], [2, 1], [3, 3, 0]];
const MAPS = [{}, { a: 'a' }, { a: 'b', b: 'a' }, { 'a-b': 'x', constructor: 'y' }, { a: null }];

/** [schema, values]. The first value is one that the schema accepts. */
export const CONSTRAINED = [
  ...Object.entries({
    ipv4: ADDRESSES,
    ipv6: ['', '::1', ...ADDRESSES],
    cidr: NETWORKS,
    uri: URLS,
    duration: DURATIONS,
    'date-time': TIMES,
    date: ['', '2027-01-02', ...TIMES],
    uuid: UUIDS,
    uuid3: UUIDS,
    uuid4: ['', UUIDS[2], ...UUIDS],
    uuid5: ['', UUIDS[3], ...UUIDS],
    isbn: ISBNS,
    isbn10: ISBNS,
    isbn13: ['', ISBNS[4], ...ISBNS],
    byte: words('dGV4dA== | dGV4dA | dGV4 | dGV4dA=\n | a+/b | a-_b | ==== | a==='),
    email: words(
      'a@example.com | a@b | a | a@ | @b | a b@c | a..b@c | A <a@b> | a@b@c |  a@b | é@b | a@b,c@d',
    ),
    hostname: [
      ...NAMES,
      'example.com',
      'a-b',
      'ab-c',
      'ab-c.example',
      '-a.example',
      'example.c0m',
      'bücher.example',
      'a+b',
      'example.com.',
    ],
    mac: words(
      '00:00:5e:00:53:01 | 00-00-5E-00-53-01 | 00:00-5e:00:53:01 | 0000.5e00.5301 | 00:00:5e:00:53 | 02:00:5e:10:00:00:00:01',
    ),
    bsonobjectid: words('507f1f77bcf86cd799439011 | 507f1f77bcf86cd79943901 | 507f1f77bcf86cd79943901g'),
    creditcard: words('4111 1111 1111 1111 | 4111111111111112 | 378282246310005 | 1111111111111117'),
    ssn: words('000-00-0000 | 000000000 | 000 00-0000'),
    hexcolor: words('#fff | FFFFFF | #ffff | #ggg'),
    rgbcolor: words('rgb(0, 10,255) | rgb(0,0,256) | rgb(0,0) | rgb(0,0,0,) | rgb(00,0,0) | rgb(0,0,0'),
    password: words('anything'),
    unheard: words('anything'),
  }).map(([format, [empty, ...values]]) => [formatted(format), [...values, empty, ['a'], 1]]),
  [{ ...trio, oneOf: needs('a', 'b') }, [{ a: 'a' }, ...TRIOS]],
  [{ ...trio, anyOf: needs('a', 'c') }, [{ a: 'a' }, ...TRIOS]],
  [{ ...trio, allOf: needs('a', 'b') }, [{ a: 'a', b: 'b' }, ...TRIOS]],
  [{ ...trio, not: { required: ['a', 'b'] } }, TRIOS],
  [{ ...trio, oneOf: [{ not: { anyOf: needs('a', 'b') } }, ...needs('a', 'b')] }, TRIOS],
  [{ ...trio, anyOf: [{ properties: { b: { enum: ['a'] } } }, { maxProperties: 1 }] }, TRIOS],
  [objectOf({ a: short, b: { ...short, default: 'b' } }, { oneOf: needs('a', 'b') }), TRIOS],
  [
    objectOf({ a: { ...short, nullable: true }, b: short }, { oneOf: needs('a', 'b') }),
    [{ a: 'a' }, ...TRIOS],
  ],
  [
    objectOf({ a: { 'x-kubernetes-preserve-unknown-fields': true }, b: short }, { oneOf: needs('a', 'b') }),
    [{ a: 'a' }, ...TRIOS],
  ],
  [
    objectOf({ a: { 'x-kubernetes-preserve-unknown-fields': true }, b: short }, { required: ['a'] }),
    [{ a: 'a' }, ...TRIOS],
  ],
  [objectOf({ a: { ...short, nullable: true, enum: ['a', null] }, b: short }), TRIOS],
  [{ ...trio, enum: [{ a: 'a' }, { b: 'b' }] }, [{ a: 'a' }, ...TRIOS]],
  [{ ...short, anyOf: [{ format: 'ipv4' }, { format: 'ipv6' }] }, ADDRESSES.slice(1)],
  [{ ...short, not: { pattern: '^a' } }, TEXTS],
  [{ 'x-kubernetes-int-or-string': true, pattern: '^\\d+%$', minimum: 1 }, ['5%', '5', 5, 0, 1.5]],
  [
    { 'x-kubernetes-int-or-string': true, allOf: [{ anyOf: [integer, text] }, { maxLength: 1 }] },
    ['a', 'ab', 10],
  ],
  [listOf(short, { anyOf: [{ items: { enum: ['a'] } }, { minItems: 3 }] }), LISTS],
  [{ ...integer, oneOf: [{ minimum: 2 }, { multipleOf: 2 }] }, [3, ...NUMBERS]],
  [{ type: 'number', minimum: 0.5, maximum: 2.5 }, [1, 0, 0.25, 2.5, 2.75, 3, -1]],
  [{ type: 'number', multipleOf: 0.1 }, [0.3, 0.35, 1.1]],
  [{ ...short, oneOf: [{ format: 'email' }, { format: 'uri' }] }, ['a@b', 'mailto:a@b', '/a', 'a', '/a@b']],
  [{ ...short, not: { format: 'email' } }, ['a', 'a@b', 'a:b@c']],
  [{ type: 'number', not: { multipleOf: 0.5 } }, [0.25, 1000000.25, 1.5, 1000000000.25 + 0.25]],
  [{ type: 'number', not: { minimum: 1.5 } }, [0, 1.25, 1.5, 2]],
  [{ type: 'number', not: { multipleOf: 2.5 } }, [1, 1.25, 7.5]],
  [{ ...integer, format: 'int32' }, [1, 2 ** 31, 1e19]],
];

const entry = objectOf({ name: short, port: { ...integer, default: 80 } }, { required: ['name'] });
const keyed = listOf(entry, { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] });
const pairOf = (schema, values) => [listOf(schema), values.flatMap((a) => values.map((b) => [a, b]))];
const ENTRIES = [
  [],
  [{ name: 'a' }],
  [{ name: 'a', port: 1 }],
  [{ name: 'a' }, { name: 'b' }],
  [{ name: 'b' }, { name: 'a', port: 80 }],
];

/** [schema, values, rules], by the first minor version of Kubernetes that takes the rules in a new CRD. */
export const RULED = {
  29: [
    // A search in an empty string is an error in 1.29, and finds nothing later.
    [short, TEXTS.slice(1), ['self.indexOf("b") == 3', 'self.lastIndexOf("a") == 2']],
    [
      trio,
      TRIOS,
      [
        'has(self.a) != has(self.b)',
        'self.a == self.b',
        'self.a == "a" || self.b == "b"',
        'self.c == "c" && has(self.a)',
        'has(self.a) ? self.a == "a" : true',
        '[has(self.a), has(self.b)].filter(x, x).size() <= 1',
        'self.?a.orValue("b") == "b"',
        'self.?a.or(self.?b).hasValue()',
        'self.?a in [self.?b]',
        'self.?a in [optional.of("a")]',
        'self.?c.value() == "c"',
        'self.?a.optMap(a, size(a)).orValue(0) == 1',
        'self.?a.optFlatMap(a, self.?b).hasValue()',
      ],
    ],
    [
      objectOf({
        in: objectOf({ a: { ...short, default: 'a' } }, { default: {} }),
        n: { ...short, nullable: true },
      }),
      [{}, { in: null }, { in: { a: 'b' } }, { n: null }, { n: 'n' }],
      ['self.__in__.a == "a"', 'has(self.n)', 'self.?__in__.a.orValue("") == "a"', 'has(self.?__in__.a)'],
    ],
    [
      objectOf({ namespace: short, 'a-b': short, 'a.b/c': short, a__b: short, constructor: short }),
      [{}, { namespace: 'a' }, { 'a-b': 'a' }, { 'a.b/c': 'a' }, { a__b: 'a' }, { constructor: 'a' }],
      [
        'has(self.__namespace__)',
        'self.a__dash__b == "a"',
        'has(self.a__dot__b__slash__c)',
        'has(self.a__underscores__b)',
        'has(self.constructor)',
      ],
    ],
    [
      integer,
      NUMBERS,
      [
        'self % 2 == 1',
        '10 / self > 3',
        '-self * 2 + 1 < 0',
        'self * self > 0',
        'self > 1.5',
        'double(self) / 4.0 == 0.5',
        'string(self).size() == 1',
        'self in [1, 2]',
        '{1: "a", 2: "b"}[self] == "a"',
        '["a", "b"][self] == "b"',
      ],
    ],
    [
      { type: 'number' },
      [0, 1, 1.5, -2.5],
      ['self * 2.0 == 2.0', 'int(self) == -2', 'self >= 1', 'type(self) == double', 'string(self) == "1.5"'],
    ],
    [
      { 'x-kubernetes-int-or-string': true, maxLength: 80 },
      [1, 200, '1', '50%'],
      [
        'type(self) == int ? self < 100 : self.endsWith("%")',
        'self == 1',
        'self > 100',
        'self.matches("%$")',
        'int(self) == 1',
        'self in [dyn(1), dyn("50%")]',
      ],
    ],
    [
      short,
      TEXTS,
      [
        'size(self) == 5',
        'self < "abc"',
        'self.contains("b")',
        'self.startsWith("a")',
        'self.lowerAscii() == self',
        'self.upperAscii() == "Éé𝒜BC"',
        'self.trim() == "a"',
        'self.charAt(3) == "b"',
        'self.substring(3) == "bc"',
        'self.substring(1, 2) == "b"',
        'self.split(",").size() == 4',
        'self.split(",", 2)[1] == "b,,c"',
        'self.split("").size() == 5',
        'self.replace("a", "$&") == "$&bc"',
        'self.replace("a", "b", 2) == "bba"',
        'self.replace("", "-") == "-a-"',
        'self.matches(r"(?i)^\\pL+$")',
        'self.find("[0-9]+") == "1"',
        'self.findAll("[0-9]+") == ["1", "22", "333"]',
        'self.findAll("a*").size() == 3',
        'self.findAll("[a-z]", 2).size() == 2',
        'int(self) > 7',
        'double(self) > 1.0',
        'bytes(self).size() == 10',
        'duration(self + "s") > duration("10s")',
      ],
    ],
    [
      listOf(short),
      LISTS,
      [
        'self.all(x, self.exists_one(y, x == y))',
        'self.exists(x, x == "b")',
        'self.map(x, x + x)[0] == "aa"',
        'self.map(x, x != "a", x).size() == 1',
        'self == ["a", "b"]',
        'self + ["b"] == ["a", "b"]',
        '"b" in self',
        'self[?1].hasValue()',
        'self.isSorted()',
        'self.min() == "a"',
        'self.max() == "𝒜"',
        'self.indexOf("a") == 1',
        'self.lastIndexOf("a") == 1',
        'self.join() == "ab"',
        'self.join("-") == "a-b"',
        'self.all(x, self.all(x, x == "a"))',
        'self.all(type, self.exists(format, format.startsWith(type) && type == "a"))',
      ],
    ],
    [
      listOf(integer),
      COUNTS,
      [
        'self.sum() == 3',
        'self.all(x, 6 / x > 2)',
        'self.exists(x, 6 / x == 2)',
        'self.exists_one(x, 6 / x == 2)',
      ],
    ],
    [
      mapOf(short),
      MAPS,
      [
        '"a" in self',
        'self.a == "a"',
        'self["a-b"] == "x"',
        'has(self.constructor)',
        'self.all(k, self[k] != k)',
        'size(self) == 1',
        'self == {"a": "a"}',
        'self[?"b"].orValue("") == "a"',
      ],
    ],
    [
      ...pairOf(listOf(short, { 'x-kubernetes-list-type': 'set' }), LISTS.slice(0, 4)),
      ['self[0] == self[1]', 'size(self[0] + self[1]) == 2'],
    ],
    [keyed, ENTRIES, ['self.all(x, x.port == 80)', 'has(self[0].port)', 'self[0] == self[self.size() - 1]']],
    [...pairOf(keyed, ENTRIES), ['self[0] == self[1]', 'size(self[0] + self[1]) == 2']],
    [
      formatted('duration'),
      DURATIONS,
      ['self >= duration("1h30m")', 'self - duration("2s") < duration("-0.5s")', 'self.getMinutes() == 90'],
    ],
    [
      formatted('date-time'),
      ['2027-01-02T03:04:05Z', '2027-01-02T05:04:05.000000001+02:00', '1969-12-31T23:59:59.5Z'],
      [
        'self > timestamp("2027-01-02T03:04:05Z")',
        'self.getHours() == 3',
        'self.getDayOfWeek() == 6',
        'int(self) == -1',
        'self + duration("1s") - timestamp(0) < duration("1s")',
      ],
    ],
    [
      formatted('date'),
      ['2027-01-02', '2028-02-29'],
      ['self.getMonth() == 1 && self.getDate() == 29', 'self.getFullYear() == 2027'],
    ],
    [formatted('byte'), ['dGV4dA==', 'dGV4'], ['self == b"text"', 'size(self) == 3']],
    [
      short,
      URLS,
      [
        'isURL(self)',
        'url(self).getScheme() == "https"',
        'url(self).getHost() == "example.com"',
        'url(self).getHostname() in ["example.com", "::1"]',
        'url(self).getPort() == ""',
        'url(self).getEscapedPath() in ["/a%20b", "/a%20b/%C3%A9", "/a"]',
        'url(self).getQuery() in [{"k": ["v", "w"]}, {"k": ["a b"]}]',
      ],
    ],
    [
      short,
      QUANTITIES,
      [
        'isQuantity(self)',
        'quantity(self) in [quantity("1Gi")]',
        'quantity(self).isGreaterThan(quantity("1G"))',
        'quantity(self).isLessThan(quantity("1n"))',
        'quantity(self).compareTo(quantity("500m")) == 0',
        'quantity(self).add(1).sub(quantity("1k")) in [quantity("1")]',
        'sign(quantity(self)) == 1',
        'quantity(self).asApproximateFloat() > 999.5',
      ],
    ],
    [
      short,
      words(
        '1 | 1Gi | 500m | -1k | 1000m | 1.0 | 1.5k | 1.5Gi | 99Ti | 100Ti | 9E | 10E | 1e18 | 0001',
      ).slice(1),
      ['quantity(self).isInteger()', 'quantity(self).asInteger() > 0'],
    ],
    [
      short,
      ['700m', '0.7', '0.70', '7e-1', '700000000n', '0.7Ki', '716800m', '8.3G', '300m'],
      [0.3, 0.7, 716.8, 8.3e9].map((bound) => `quantity(self).asApproximateFloat() > ${bound.toFixed(1)}`),
    ],
    [short, words('1 | t | T | True | tRUE | F | false | 0 | yes'), ['bool(self)']],
    [
      short,
      words('10 | 1_0 | 1__0 | _10 | 10_ | 1_0.0_0 | 1_.0 | 1e0_1 | 1e999 | -0'),
      ['double(self) == 10.0', 'string(double(self)) == "-0"'],
    ],
    [
      short,
      ['é', 'Ã©', '𝒜'],
      ['bytes(self) == b"é"', String.raw`bytes(self) == b'\xc3\251'`, 'bytes(self) == b"𝒜"'],
    ],
    [formatted('byte'), ['w6k=', '/w=='], ['string(self).size() == 1']],
    [
      listOf(formatted('duration')),
      [[], ['1s'], ['1s', '1m']],
      ['self.sum() == duration("0s")', 'self.sum().getSeconds() == 61'],
    ],
    [listOf({ type: 'number' }), [[], [0.5, 1]], ['self.sum() * 2.0 == 3.0', 'type(self.sum()) == double']],
  ],
  30: [
    [
      listOf(short),
      LISTS,
      ['sets.contains(self, ["a", "b"])', 'sets.equivalent(self, ["a"])', 'sets.intersects(self, ["b"])'],
    ],
  ],
  31: [
    [
      short,
      ADDRESSES,
      [
        'isIP(self)',
        'ip.isCanonical(self)',
        'ip(self).family() == 4',
        'ip(self).isUnspecified()',
        'ip(self).isLoopback()',
        'ip(self).isLinkLocalUnicast()',
        'ip(self).isLinkLocalMulticast()',
        'ip(self).isGlobalUnicast()',
        'ip(self) == ip("2001:db8::1")',
        'string(ip(self)) == self',
        'cidr("192.0.2.0/24").containsIP(self)',
      ],
    ],
    [
      short,
      NETWORKS,
      [
        'isCIDR(self)',
        'cidr(self) == cidr(self).masked()',
        'cidr(self).prefixLength() == 24',
        'cidr(self).ip().family() == 6',
        'cidr(self).containsCIDR("192.0.2.0/24")',
        'cidr(self).containsIP(ip("2001:db8::1"))',
        'string(cidr(self).masked()) == "192.0.2.0/24"',
      ],
    ],
  ],
  32: [
    [objectOf({ namespace: short }), [{}, { namespace: 'a' }], ['has(self.namespace)']],
    [
      short,
      [...NAMES, UUIDS[1], 'dGV4', '2027-01-02', TIMES[1]],
      [
        ...[
          'dns1123Label',
          'dns1123Subdomain',
          'dns1035Label',
          'dns1123LabelPrefix',
          'dns1123SubdomainPrefix',
          'dns1035LabelPrefix',
          'qualifiedName',
          'labelValue',
          'uri',
          'uuid',
          'byte',
          'date',
          'datetime',
        ].map((name) => `format.${name}().validate(self).hasValue()`),
        'format.named("labelValue").value().validate(self) in [optional.none()]',
        'format.named(self).hasValue()',
      ],
    ],
  ],
  33: [
    [
      mapOf(short),
      MAPS,
      [
        'self.all(k, v, k == v)',
        'self.existsOne(k, v, v == "a")',
        'self.transformMap(k, v, v != "b", k + v) == {"b": "ba"}',
      ],
    ],
    [
      listOf(short),
      LISTS,
      ['self.exists(i, v, i == 1 && v == "b")', 'self.transformList(i, v, i) == [0, 1]'],
    ],
  ],
  34: [
    [
      short,
      VERSIONS,
      [
        'isSemver(self)',
        'isSemver(self, true)',
        'semver(self).isGreaterThan(semver("1.2.3-rc.2"))',
        'semver(self).isLessThan(semver("1.2.3-rc"))',
        'semver(self, true).minor() == 2',
        'semver(self) == semver("1.2.3")',
      ],
    ],
  ],
};
