// What Go refuses while it reads a value of the right JSON type.
import type { Schema } from '../../schema/schema.js';
import { quantity } from '../syntax/quantity.js';
import { between, int32, matching, text, type Syntax } from '../syntax/syntax.js';

const base64 = text('be base64', (value) => {
  const joined = value.replace(/[\r\n]/g, '');
  return joined.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(joined);
});

const DATE_AND_TIME =
  /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])T([01]?\d|2[0-3]):[0-5]\d:[0-5]\d([.,]\d+)?(Z|[-+]\d\d:\d\d)$/;
const timestamp = matching('be a time such as "2024-12-31T23:59:00Z"', DATE_AND_TIME);

const BY_TYPE = new Map<string | undefined, Syntax>([
  ['io.k8s.apimachinery.pkg.api.resource.Quantity', quantity],
  ['io.k8s.apimachinery.pkg.util.intstr.IntOrString', int32],
  ['io.k8s.apimachinery.pkg.apis.meta.v1.Time', timestamp],
  ['io.k8s.apimachinery.pkg.apis.meta.v1.MicroTime', timestamp],
]);

const BY_FORMAT = new Map<string | undefined, Syntax>([
  ['int32', int32],
  ['int64', { ...between(-(2 ** 63), 2 ** 63), demand: 'fit in 64 bits' }],
  ['byte', base64],
]);

export function decodingOf({ name, constraints }: Schema): Syntax | undefined {
  return BY_TYPE.get(name) ?? BY_FORMAT.get(constraints?.format);
}
