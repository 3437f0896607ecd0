import * as fc from 'fast-check';
import t from 'tap';
import { escapedName, outlineOf } from '../../src/cel/outline.js';
import { RULED } from '../support/crd-samples.js';

t.test('every rule that the server takes in the end-to-end tests is well formed', async (t) => {
  const rules = Object.values(RULED).flatMap((samples) => samples.flatMap(([, , rules]) => rules));
  t.ok(rules.length > 100);
  t.strictSame(
    rules.filter((rule) => !outlineOf(rule).isWellFormed),
    [],
  );
});

t.test('the fields of self are found, and not its methods or those of other values', async (t) => {
  t.strictSame(outlineOf('self.a.?b.size() > 0 && self.c[0].d == x.self.e && "self.f" != self').selections, [
    ['a', 'b'],
    ['c'],
    [],
  ]);
});

t.test('an escaped name leads back to its field', async (t) => {
  const parts = fc.constantFrom('a', 'dot', 'in', 'namespace', '-', '.', '/', '__');
  const names = fc.array(parts, { minLength: 1, maxLength: 4 }).map((chosen) => chosen.join(''));
  const fields = await fc.sample(names, { seed: 1, numRuns: 300 });
  t.strictSame(
    fields.map((field) => outlineOf(`self.${escapedName(field)}`).selections[0][0]),
    fields,
  );
});
