import { brokenRule } from './broken-rule.js';
import { duplicateEntry } from './duplicate-entry.js';
import { duplicateKey } from './duplicate-key.js';
import { duplicateObject } from './duplicate-object.js';
import { fieldConflict } from './field-conflict.js';
import { forbidden } from './forbidden.js';
import { garbledValue } from './garbled-value.js';
import { gatedField } from './gated-field.js';
import { immutableField } from './immutable-field.js';
import { invalidValue } from './invalid-value.js';
import { lostInMerge } from './lost-in-merge.js';
import { lostOnStorage } from './lost-on-storage.js';
import { missingNamespace } from './missing-namespace.js';
import { missingRequired } from './missing-required.js';
import { podRefused } from './pod-refused.js';
import { refusedByServer } from './refused-by-server.js';
import type { Rule } from './rule.js';
import { swallowedValue } from './swallowed-value.js';
import { undeclaredField } from './undeclared-field.js';
import { undefinedVariable } from './undefined-variable.js';
import { unknownApi } from './unknown-api.js';
import { unusedPatch } from './unused-patch.js';
import { unusedValue } from './unused-value.js';
import { wrongChartVersion } from './wrong-chart-version.js';
import { wrongType } from './wrong-type.js';

export const RULES: readonly Rule[] = [
  undeclaredField,
  lostOnStorage,
  wrongType,
  invalidValue,
  duplicateEntry,
  missingRequired,
  brokenRule,
  unknownApi,
  duplicateObject,
  missingNamespace,
  immutableField,
  duplicateKey,
  gatedField,
  unusedValue,
  garbledValue,
  wrongChartVersion,
  lostInMerge,
  fieldConflict,
  forbidden,
  refusedByServer,
  podRefused,
  swallowedValue,
  unusedPatch,
  undefinedVariable,
];
