import t from 'tap';
import { defineCrd } from '../../src/schema/crd.js';
import { losesFieldsAfterAdmission } from '../../src/schema/after-admission.js';
import { crd, objectOf, text } from '../support/samples.js';

const KEEP = { 'x-kubernetes-preserve-unknown-fields': true };
const loses = (versions, spec?) => losesFieldsAfterAdmission(defineCrd(crd(versions, 'Widget', spec)));
const [narrow, wide] = [objectOf({ a: text }), objectOf({ a: text, b: text })];

t.test('a kind loses fields late under a bare object', async (t) => {
  t.equal(loses({ v1: objectOf({ list: { type: 'array', items: { type: 'object' } } }) }), true);
  t.equal(loses({ v1: { type: 'object', additionalProperties: true } }), true);
  t.equal(loses({ v1: { type: 'object', ...KEEP } }), false);
  t.equal(loses({ v1: { type: 'object', additionalProperties: text } }), false);
});

t.test('a kind loses fields late where its storage version declares less', async (t) => {
  t.equal(loses({ v1: wide, v2: narrow }), true);
  t.equal(loses({ v1: { ...narrow, ...KEEP }, v2: narrow }), true);
  t.equal(loses({ v1: narrow, v2: wide }), false);
  t.equal(loses({ v1: wide, v2: { ...narrow, ...KEEP } }), false);
  t.equal(loses({ v1: wide, v2: narrow }, { conversion: { strategy: 'Webhook' } }), false);
});

t.test('a kind loses fields in any declared object below one that keeps unknown fields', async (t) => {
  t.equal(loses({ v1: objectOf({ tls: narrow }, KEEP) }), true);
  t.equal(loses({ v1: objectOf({ list: { type: 'array', items: narrow } }, KEEP) }), true);
  t.equal(loses({ v1: { type: 'object', additionalProperties: narrow, ...KEEP } }), true);
  t.equal(loses({ v1: objectOf({ a: text, tls: { ...narrow, ...KEEP } }, KEEP) }), false);
  t.equal(loses({ v1: objectOf({ open: { type: 'object', ...KEEP }, tls: narrow }) }), false);
});
