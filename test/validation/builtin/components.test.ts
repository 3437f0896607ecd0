import t from 'tap';
import { isObject } from '../../../src/manifest/json.js';
import { toManifest } from '../../../src/manifest/manifest.js';
import { walk } from '../../../src/schema/walk.js';
import { COMPONENTS } from '../../../src/validation/builtin/components.js';
import { builtins } from '../../support/check.js';
import { fixtureObjects } from '../../support/oracle.js';

t.test('every entry of the tables is in a fixture, so that the API server is asked about it', async (t) => {
  const met = new Set();
  for (const object of fixtureObjects()) {
    const { type } = toManifest(object);
    walk(object, (await builtins.lookup(type)).schemaOf(type.version), {
      undeclared: (path) => t.fail(`${type.kind} has no ${path.join('.')}`),
      value: (_, value, { name }) => {
        if (isObject(value)) for (const field of ['', ...Object.keys(value)]) met.add(`${name} ${field}`);
      },
    });
  }
  const entries = [...COMPONENTS].flatMap(([name, { fields }]) =>
    ['', ...fields.keys()].map((field) => `${name} ${field}`),
  );
  t.strictSame(
    entries.filter((entry) => !met.has(entry)),
    [],
  );
});
