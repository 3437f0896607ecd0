// test/e2e/custom-resources.test.ts holds many more values against the API server.
import t from 'tap';
import { Budget } from '../../../src/cel/budget.js';
import { compactSchema } from '../../../src/schema/compact.js';
import { linkSchema } from '../../../src/schema/schema.js';
import { checkValue } from '../../../src/validation/custom/values.js';
import { objectOf, text } from '../../support/samples.js';

const integer = { type: 'integer' };
const number = { type: 'number' };
const NOT_RUN = "only the server can tell which of the CRD's alternatives it fits";

/** What the value must do, why that is not known, or nothing. */
function demandOn(raw, value, minor = 34) {
  const root = linkSchema(compactSchema(raw, { source: 'crd' }), {});
  const found = [];
  const validation = { root, budget: new Budget(1_000_000), minor, notRun: new Set() };
  checkValue(({ fault }) => found.push(fault.demand ?? fault.reason), validation, [], value, root);
  return found.join('; ');
}

function testDemands(name, cases) {
  t.test(name, async (t) => {
    for (const [schema, value, demand, minor] of cases)
      t.equal(
        demandOn(schema, value, minor),
        demand,
        `${JSON.stringify(value)} under ${JSON.stringify(schema)}`,
      );
  });
}

testDemands('bounds', [
  [{ ...integer, minimum: 1 }, 0, 'be at least 1'],
  [{ ...integer, maximum: 1, exclusiveMaximum: true }, 1, 'be less than 1'],
  [{ ...integer, multipleOf: 2 }, 3, 'be a multiple of 2'],
  [{ ...number, multipleOf: 0.1 }, 0.3, ''],
  [{ ...number, multipleOf: 0.1 }, 0.35, 'be a multiple of 0.1'],
  [{ ...integer, maximum: 2 ** 62, exclusiveMaximum: true }, 2 ** 62, ''],
  [{ ...text, maxLength: 1 }, '𝒜', ''],
  [{ type: 'array', items: text, minItems: 1 }, [], 'have at least 1 item'],
  [objectOf({ a: { ...text, default: 'a' } }, { minProperties: 1 }), {}, ''],
]);

testDemands('formats, as the server reads them', [
  [{ ...text, format: 'ipv4' }, '192.0.02.1', ''],
  [{ ...text, format: 'ipv6' }, 'fe80::1%eth0', 'be an IPv6 address'],
  [{ ...text, format: 'cidr' }, '192.0.2.0/33', 'be a network such as 192.0.2.0/24'],
  [{ ...text, format: 'duration' }, '3 days', ''],
  [{ ...text, format: 'date' }, '2027-02-29', 'be a date such as 2006-01-02'],
  [{ ...text, format: 'uri' }, 'example.com', 'be an absolute URL or path'],
  [{ ...text, format: 'unheard-of' }, 'anything', ''],
]);

const LABEL = 'be at most 63 characters of a-z, 0-9 and "-", with a letter or digit at each end';

testDemands('formats that only a newer server checks', [
  [{ ...text, format: 'k8s-short-name' }, 'Web', '', 34],
  [{ ...text, format: 'k8s-short-name' }, 'Web', LABEL, 35],
  [{ ...text, format: 'k8s-short-name' }, 'Web', '', NaN],
  [{ ...integer, format: 'int32' }, 2 ** 31, '', 35],
  [{ ...integer, format: 'int32' }, 2 ** 31, 'be between -2147483648 and 2147483647', 36],
]);

const either = { ...text, oneOf: [{ format: 'email' }, { format: 'uri' }] };
const pair = objectOf({ a: text, b: text });
const needs = [{ required: ['a'] }, { required: ['b'] }];

testDemands('choices', [
  [{ ...pair, oneOf: needs }, {}, 'have exactly one of "a", "b"'],
  [{ ...pair, oneOf: needs }, { a: 'a', b: 'b' }, 'have only one of "a", "b"'],
  [{ ...pair, anyOf: needs }, { a: 'a', b: 'b' }, ''],
  [{ ...pair, not: needs[0] }, { a: 'a' }, 'not have "a"'],
  [either, 'a', 'be an email address, or be an absolute URL or path'],
  [either, '/a@b', "fit only one of the CRD's alternatives"],
  [{ ...number, not: { multipleOf: 0.5 } }, 1000000.25, ''],
  [{ 'x-kubernetes-int-or-string': true, allOf: [{ anyOf: [integer, text] }, { maxLength: 1 }] }, 'a', ''],
]);

testDemands('a check whose answer is not known has neither passed nor failed', [
  [either, 'mailto:ops@example.com', NOT_RUN],
  [{ ...text, not: { format: 'email' } }, 'A <a@b', NOT_RUN],
  [{ ...text, not: { format: 'k8s-short-name' } }, 'Web', NOT_RUN, NaN],
  [{ ...number, not: { minimum: 1.5 } }, 1, NOT_RUN],
  [{ ...integer, not: { enum: [2 ** 60] } }, 2 ** 60, NOT_RUN],
  [{ ...integer, oneOf: [{ multipleOf: 2 }, { multipleOf: 3 }] }, 2 ** 60, NOT_RUN],
  [{ ...text, not: { oneOf: [integer, { minLength: 9 }] } }, 'a', NOT_RUN],
  [{ ...text, anyOf: [{ format: 'email' }, { format: 'uri' }] }, 'mailto:ops@example.com', ''],
  [{ ...text, allOf: [{ format: 'email' }, { maxLength: 1 }] }, 'A <a@b>', 'have at most 1 character'],
]);
