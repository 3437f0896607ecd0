import { dump } from 'js-yaml';
import type { Configuration } from '../configuration/policy.js';
import { exactPattern, type Exemption } from '../configuration/exemptions.js';
import { inert, inertLines } from './inert.js';
import type { Results } from './results.js';

/**
 * Chart values, which are also a configuration file, that excuse exactly the report's errors.
 * Helm replaces a list whole, so the configuration in force is carried over.
 */
export function formatExemptions(
  { entries }: Results,
  current: Configuration,
  today: Date,
  command: 'scan' | 'check' = 'scan',
): string {
  const reason = `found by fieldgate ${command} on ${today.toISOString().slice(0, 10)}`;
  const added = new Map<string, Exemption>();
  for (const { subject, findings, repeats = [] } of entries) {
    for (const { rule, path } of [...findings, ...repeats].filter(({ level }) => level === 'error')) {
      const exemption = {
        rule,
        namespace: exact(subject.namespace),
        release: exact(subject.release),
        // A finding in values is of no object, and many charts may be rendered under one release name.
        chart: subject.kind === undefined ? exact(subject.chart) : undefined,
        kind: exact(subject.kind),
        name: exact(subject.name),
        // A key may be empty, and a pattern may not.
        path: exact(path) || undefined,
        reason,
      };
      added.set(JSON.stringify(exemption), exemption);
    }
  }
  const values = {
    ...current,
    rules: current.rules ?? {},
    exemptions: [...(current.exemptions ?? []), ...added.values()],
  };
  // Helm reads `1e3` and `1_000` as numbers, which js-yaml would leave bare.
  return inertLines(dump(values, { skipInvalid: true, lineWidth: -1, forceQuotes: true, quotingType: '"' }));
}

// Helm refuses some characters that do not print, escaped or not, and its `toYaml` gives nothing for others.
function exact(text: string | undefined): string | undefined {
  return (
    text &&
    exactPattern(text).replace(/[^ -~]/gu, (character) => (inert(character) === character ? character : '*'))
  );
}
