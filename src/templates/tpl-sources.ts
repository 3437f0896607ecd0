// The texts that `tpl` may render: strings of the values, a chart's files, and literals.
import type { Json } from '../manifest/json.js';
import type { Path } from '../manifest/path.js';
import { ANY_KEY, is, type Files, type Operands } from './operand.js';
import { textOf, type Chart } from '../helm/release.js';
import type { Flow } from './value-flow.js';
import { nodesOf, pathOf } from './value-tree.js';

const DOCUMENTATION = /(^|\/)(README|UPGRAD|CHANGELOG)[^/]*$/;

/** Tells a chart's template from a dashboard or an alert rule, which have braces too. */
export function readsValues(text: string): boolean {
  return text.includes('{{') && /\.Values|\b(include|template) "/.test(text);
}

/** Whether any of the values has an action, other than one such as `{{ .Release.Name }}` that reads no value. */
export function holdsTemplate(values: Json): boolean {
  return nodesOf(values).some(
    ({ value }) => typeof value === 'string' && /\{\{(?!-? ?\.(Release|Chart)\.\w+ ?-?\}\})/.test(value),
  );
}

export function tplSources(flow: Flow, values: readonly (Json | undefined)[]): (of: Operands) => Set<string> {
  let strings: { path: Path; text: string }[] | undefined;
  const files = new Map<Chart, { name: string; text: string }[]>();

  const inValues = (pattern: readonly string[]): string[] => {
    strings ??= values.flatMap(nodesOf).flatMap((node) => {
      const { value: text } = node;
      return typeof text === 'string' && text.includes('{{') ? [{ path: pathOf(node), text }] : [];
    });
    flow.spend(strings.length);
    return strings
      .filter(({ path }) =>
        pattern.every((key, at) => key === path[at] || (key === ANY_KEY && at < path.length)),
      )
      .map(({ text }) => text);
  };

  const inFiles = ({ chart, prefixes }: Files): string[] => {
    const all =
      files.get(chart) ??
      (chart.files ?? [])
        .filter(({ name }) => !DOCUMENTATION.test(name))
        .map(({ name, data }) => ({ name, text: textOf(data) }))
        .filter(({ text }) => text.includes('{{'));
    files.set(chart, all);
    flow.spend(all.length * prefixes.length);
    return all
      .filter(({ name }) => prefixes.some((prefix) => name.startsWith(prefix)))
      .map(({ text }) => text);
  };

  return (operands) => {
    const reached = flow.reach(operands, (operand) => {
      if (is('usage')(operand)) return [...operand.merged, ...[...operand.entries.values()].flat()];
      return is('context')(operand) ? [] : flow.partsOf(operand);
    });
    return new Set(
      [...reached].flatMap((operand) => {
        flow.spend(typeof operand === 'string' ? operand.length >> 8 : 0);
        if (typeof operand === 'string') return operand.includes('{{') ? [operand] : [];
        if (operand.type === 'usage') return inValues(operand.path);
        return operand.type === 'files' ? inFiles(operand) : [];
      }),
    );
  };
}
