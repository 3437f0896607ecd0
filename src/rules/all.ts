import { brokenRule } from './broken-rule.js';
import { duplicateEntry } from './duplicate-entry.js';
import { duplicateKey } from './duplicate-key.js';
import { invalidValue } from './invalid-value.js';
import { lostOnStorage } from './lost-on-storage.js';
import { missingRequired } from './missing-required.js';
import type { Rule } from './rule.js';
import { undeclaredField } from './undeclared-field.js';
import { unusedValue } from './unused-value.js';
import { wrongType } from './wrong-type.js';

export const RULES: readonly Rule[] = [
  undeclaredField,
  lostOnStorage,
  wrongType,
  invalidValue,
  duplicateEntry,
  missingRequired,
  brokenRule,
  duplicateKey,
  unusedValue,
];
