import type { Release } from '../helm/release.js';
import type { Written } from '../manifest/manifest.js';
import { formatPath, shorten } from '../manifest/path.js';
import type { Finding, Subject } from '../pipeline/verdict.js';
import { describeDoubt } from './doubts.js';
import { describeFault } from './faults.js';
import { describeHint } from './hints.js';

export const MAX_NAME_LENGTH = 253;
const MAX_TITLE_LENGTH = 200;
const MAX_PATH_LENGTH = 120;

/** A finding in words. It holds on to no manifest. */
export interface ShownFinding
  extends Pick<Finding, 'rule' | 'level'>, Omit<Written, 'valuesPath' | 'defaultsPath'> {
  path: string;
  message: string;
  hint: string | undefined;
  /** Why it is only a warning. */
  reason: string | undefined;
  valuesPath: string | undefined;
  defaultsPath: string | undefined;
}

export function showFinding(finding: Finding): ShownFinding {
  const { rule, level, doubt } = finding;
  const hint = finding.hint();
  const written = finding.written();
  return {
    ...written,
    rule,
    level,
    path: formatPath(finding.path),
    message: describeFault(finding.fault),
    hint: hint && describeHint(hint),
    reason: doubt && describeDoubt(doubt),
    valuesPath: written?.valuesPath && formatPath(written.valuesPath),
    defaultsPath: written?.defaultsPath && formatPath(written.defaultsPath),
  };
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** Joins the parts that are there. */
export function joined(separator: string, ...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(separator);
}

/** `Deployment shop-web` */
export function nameOf({ kind, name }: Subject): string {
  return shorten(joined(' ', kind, name), MAX_NAME_LENGTH);
}

/** `release shop (chart web 1.4.0)` */
export function releaseTitle({ name, chart }: Release): string {
  const chartName = joined(' ', chart?.metadata?.name, chart?.metadata?.version);
  return shorten(
    chartName === '' ? `release ${name}` : `release ${name} (chart ${chartName})`,
    MAX_TITLE_LENGTH,
  );
}

/** `spec.port: undeclared field; did you mean "ports"?` */
export function pointOf(finding: ShownFinding): string {
  const { path, message, hint, reason } = finding;
  const source = sourceOf(finding);
  return joined(
    ' ',
    joined(': ', path, joined('; ', message, hint)),
    source ? `(${source})` : undefined,
    reason && `(only a warning, since ${reason})`,
  );
}

function sourceOf({
  valuesPath,
  defaultsPath,
  template = 'template',
  templateLine,
}: ShownFinding): string | undefined {
  if (valuesPath !== undefined) return `your values: ${valuesPath}`;
  if (defaultsPath !== undefined) return `the chart's defaults: ${defaultsPath}`;
  return templateLine === undefined
    ? undefined
    : `${shorten(template, MAX_NAME_LENGTH)} line ${templateLine}`;
}

/** For where room is short. The end of a path says more than its start. */
export function briefPath(path: string): string {
  return path.length <= MAX_PATH_LENGTH ? path : `...${path.slice(3 - MAX_PATH_LENGTH)}`;
}
