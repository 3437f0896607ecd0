import type { RuleId } from '../rules/rule.js';
import type { Level } from './verdict.js';

export const MATCHERS = [
  'rule',
  'kind',
  'name',
  'path',
  'chart',
  'release',
  'namespace',
  'user',
  'group',
] as const;

export type Matcher = (typeof MATCHERS)[number];

export interface Exemption extends Partial<Record<Matcher, string>> {
  reason: string;
  /** The last day on which it holds, in UTC: `2027-06-30`. */
  expires?: string;
}

/** The configuration file. The chart's values have the same two keys. */
export interface Configuration {
  rules?: Partial<Record<RuleId, Level | 'off'>>;
  exemptions?: Exemption[];
}
