// test/e2e/custom-resources.test.ts holds many more rules against the API server.
import t from 'tap';
import { Budget, NotRunError } from '../../src/cel/budget.js';
import { createCompiler } from '../../src/cel/program.js';
import { kubernetesFunctions } from '../../src/validation/custom/cel-functions.js';

const compile = createCompiler(kubernetesFunctions());
const self = new Map(Object.entries({ name: 'Éé𝒜', sizes: [3n, 1n], none: Object.assign([], { zero: 0n }) }));

/** Whether the rule holds, or why it was not run. */
function answerTo(rule, steps = 1_000_000) {
  try {
    return compile(rule)(self, new Budget(steps));
  } catch (error) {
    if (error instanceof NotRunError) return error.message;
    throw error;
  }
}

const HOLD = {
  strings: [
    'size(self.name) == 3 && size(bytes(self.name)) == 8',
    'self.name.charAt(2) == "𝒜" && self.name.indexOf("𝒜") == 2',
    'self.name.upperAscii() == self.name && "a,b,c".split(",", 2) == ["a", "b,c"]',
    '"aaa".replace("a", "$&", 2) == "$&$&a" && "a1b22".findAll("[0-9]+") == ["1", "22"]',
    '"\\uffff" < "𝒜" && bytes("é") == b"é"',
  ],
  conversions: [
    'bool("T") && !bool("0")',
    'double("1_0") == 10.0 && int("+7") == 7 && int(-2.5) == -2',
    'string(1.5) == "1.5" && string(b"\\xc3\\xa9") == "é"',
  ],
  'lists and loops': [
    'self.sizes.sum() == 4 && self.sizes.min() == 1 && !self.sizes.isSorted()',
    'self.sizes.exists(x, 1 / (x - 3) == 0)',
    'self.sizes.transformList(i, v, i + v) == [3, 2]',
    'sets.equivalent(self.sizes, [1, 3, 1]) && self.none.sum() == 0',
    'self.?absent.orValue(1) == 1 && !has(self.absent)',
  ],
  time: [
    'duration("1h30m").getMinutes() == 90 && [duration("1s"), duration("1m")].sum() == duration("61s")',
    'timestamp("2027-01-02T05:04:05.000000001+02:00") > timestamp("2027-01-02T03:04:05Z")',
  ],
  quantities: [
    'quantity("8.3G") == quantity("8300M") && quantity("1Gi").isGreaterThan(quantity("1G"))',
    'quantity("700m").asApproximateFloat() > 0.7',
    'quantity("1.5k").asInteger() == 1500 && !quantity("1000m").isInteger() && !isQuantity("1GB")',
  ],
  addresses: [
    'cidr("192.0.2.0/24").containsIP("192.0.2.7") && !isIP("192.0.02.1") && !isIP("::ffff:192.0.2.1")',
    'string(cidr("2001:DB8::1/32").masked()) == "2001:db8::/32" && ip("fe80::1").isLinkLocalUnicast()',
  ],
  'URLs, versions and formats': [
    'url("https://[::1]:80/a b?k=v").getHostname() == "::1" && !isURL("example.com")',
    'semver("1.2.3-rc.10").isGreaterThan(semver("1.2.3-rc.2")) && isSemver("v1.2", true)',
    'format.dns1123Label().validate("Web").hasValue()',
  ],
};

for (const [area, rules] of Object.entries(HOLD)) {
  t.test(area, async (t) => {
    for (const rule of rules) t.strictSame([answerTo(rule), answerTo(`!(${rule})`)], [true, false], rule);
  });
}

t.test('an error breaks a rule and its negation too', async (t) => {
  for (const rule of [
    ...['self.absent == 1', 'self.sizes[2] == 1', '1 / (self.sizes[1] - 1) == 0', 'self.none.min() == 0'],
    ...['9223372036854775807 + self.sizes[1] > 0', 'bool("yes")', 'double("1e999") > 0.0', 'int("0x10") > 0'],
    ...['string(b"\\xff") == ""', 'duration("1d") > duration("0")', 'sign(quantity("1GB")) == 1'],
  ])
    t.strictSame([answerTo(rule), answerTo(`!(${rule})`)], [false, false], rule);
});

t.test('what may differ from the server is not run', async (t) => {
  const reasons = {
    'self.none.map(x, x).sum() == duration("0s")': "fieldgate lacks the type of an empty list's sum",
    'quantity("1").add(1).asApproximateFloat() > 2.0': 'fieldgate lacks asApproximateFloat() of a sum',
    'isInteger(quantity("1e99"))': 'fieldgate lacks such a quantity',
    'double("inf") > 0.0': 'fieldgate lacks such a number',
    'self.unheardOf() || self.absent': 'fieldgate lacks the function unheardOf',
  };
  for (const [rule, reason] of Object.entries(reasons)) t.equal(answerTo(rule), reason, rule);
});

t.test('a rule stops where its budget ends', async (t) => {
  const rule = 'lists.range(100).all(a, lists.range(100).all(b, a + b >= 0))';
  t.strictSame([answerTo(rule), answerTo(rule, 10_000)], [true, 'it would take too long']);
});
