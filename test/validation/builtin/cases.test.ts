import { existsSync, readFileSync } from 'node:fs';
import t from 'tap';
import { CORPUS, corpusPath } from '../../../tools/corpus.js';
import { check } from '../../support/check.js';

const casePath = (name) => corpusPath('..', 'cases', 'refused', name);
const needsCases =
  CORPUS && existsSync(casePath('')) ? {} : { skip: 'there is no cases folder beside FIELDGATE_CORPUS' };

const CASES = [
  ...['cron-six-fields', 'label-with-plus', 'mount-without-volume', 'name-with-capital', 'no-name'],
  ...['node-port-on-cluster-ip', 'port-name-too-long', 'pull-policy-outside-enum', 'quantity-mib'],
  ...['recreate-with-rolling-update', 'secret-not-base64', 'selector-mismatch', 'selector-missing'],
];

t.test(
  'each built-in object that fails a create has one error, where the server refuses it',
  needsCases,
  async (t) => {
    for (const name of CASES) {
      const text = readFileSync(casePath(`${name}.yaml`), 'utf8');
      const expected = `error ${/^# server: refuses at (\S+)/m.exec(text)[1]}`;
      t.strictSame(
        (await check([text])).map((line) => line.slice(0, expected.length)),
        [expected],
        name,
      );
    }
  },
);
