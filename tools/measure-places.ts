// Plants mistakes in real charts' templates and values, one at a time, and scores the places that the findings give:
// `npx tsx tools/measure-places.ts CHART_FOLDER...`
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { toPolicy } from '../src/configuration/policy.js';
import { releaseDocuments } from '../src/helm/release-documents.js';
import { textOf, type Release } from '../src/helm/release.js';
import { nodesOf } from '../src/templates/value-tree.js';
import { valueAt, type Json } from '../src/manifest/json.js';
import type { Written } from '../src/manifest/manifest.js';
import { formatPath } from '../src/manifest/path.js';
import { checkSet } from '../src/pipeline/pipeline.js';
import { readRelease } from '../src/pipeline/read.js';
import { findingsOf, type Finding } from '../src/pipeline/verdict.js';
import { bundledSchemas } from '../src/schema/bundled.js';
import {
  choiceFor,
  keysOf,
  misspelt,
  renamed,
  render,
  samplesOf,
  spread,
  withValue,
  type Sample,
} from './chart-samples.js';

const TRIES_PER_KIND = 2;
const KEY_LINE = /^( *(?:- )?)([a-z][a-zA-Z]+):( +\S.*)?$/;
// These report at the mistake itself. Others may report what follows from it, such as the field that a typo leaves out.
const RULES = ['undeclared-field', 'wrong-type'];

const setting = { policy: toPolicy({}), schemas: bundledSchemas('1.34') };
const scratch = mkdtempSync(join(tmpdir(), 'fieldgate-'));
const totals: Record<string, { findings: number; given: number; right: number }> = {};

interface Mistake {
  kind: string;
  where: string;
  release: Release | undefined;
  /** Nothing, if no place is given. */
  isRight: (written: Written, template: string | undefined) => boolean | undefined;
}

async function findingsOn(release: Release): Promise<Map<string, [Finding, template: string | undefined]>> {
  const verdicts = await checkSet(readRelease(release, 'install'), setting);
  return new Map(
    verdicts.flatMap((verdict) =>
      findingsOf(verdict)
        .filter(({ rule }) => RULES.includes(rule))
        .map((finding) => {
          const { template, kind } = verdict.subject;
          return [[template, kind, formatPath(finding.path)].join(' '), [finding, template]] as const;
        }),
    ),
  );
}

async function* inTemplates({ name, chart, values, release }: Sample): AsyncGenerator<Mistake> {
  const rendered = new Map<string | undefined, Set<unknown>>();
  for (const document of releaseDocuments(release)) {
    if (document.status !== 'manifest' || document.type.kind === 'CustomResourceDefinition') continue;
    const steps = nodesOf(document.object).map(({ step }) => step);
    const { template } = document.place;
    for (const at of [template, undefined])
      rendered.set(at, new Set([...(rendered.get(at) ?? []), ...steps]));
  }
  const lines = (release.chart?.templates ?? []).flatMap(({ name: file, data }) => {
    const template = `${release.chart?.metadata?.name ?? ''}/${file}`;
    const keys = rendered.get(file.includes('/_') ? undefined : template);
    const all = textOf(data).split('\n');
    return all.flatMap((text, at) => {
      const [, start = '', key = '', value] = KEY_LINE.exec(text) ?? [];
      const isField = keys?.has(key) === true && key !== 'kind' && key !== 'apiVersion';
      return isField ? [{ file, template, all, at, start, key, value }] : [];
    });
  });
  type Line = (typeof lines)[number];
  const edits: Record<string, (line: Line) => string | undefined> = {
    'misspelt key in a template': ({ start, key, value = '', at }) =>
      `${start}${misspelt(key, choiceFor(key + String(at)))}:${value}`,
    'wrong type in a template': ({ start, key, value }) =>
      value && `${start}${key}: ${/^ \d+$/.test(value) ? 'many' : '7.5'}`,
    'key too far left in a template': ({ start, key, value, all, at }) => {
      const next = all[at + 1] ?? '';
      const isLast = next.search(/\S/) < start.length && !next.includes('{{');
      return value && isLast && /^ {2,}$/.test(start) ? `${start.slice(2)}${key}:${value}` : undefined;
    },
  };
  for (const [kind, edit] of Object.entries(edits)) {
    const choice = (line: Line): number => choiceFor(`${name} ${kind} ${line.file} ${line.at}`);
    const editable = lines.filter(edit).sort((a, b) => choice(a) - choice(b));
    for (const line of editable.slice(0, TRIES_PER_KIND)) {
      const text = line.all.with(line.at, edit(line) ?? '').join('\n');
      const spoiltCopy = (): string => {
        rmSync(scratch, { recursive: true });
        cpSync(chart, scratch, { recursive: true });
        writeFileSync(join(scratch, line.file), text);
        return scratch;
      };
      yield {
        kind,
        where: `${line.file}:${line.at + 1}`,
        release: await render(chart, values, line.file + text, spoiltCopy),
        isRight: ({ templateLine, template, valuesPath, defaultsPath }, own) =>
          (valuesPath ?? defaultsPath) !== undefined
            ? false
            : templateLine === undefined
              ? undefined
              : templateLine === line.at + 1 && (template ?? own) === line.template,
      };
    }
  }
}

async function* inValues({ chart, values, release }: Sample): AsyncGenerator<Mistake> {
  const defaults = release.chart?.values ?? {};
  const rendered = new Set<Json | undefined>(release.manifest?.match(/[\w./-]+/g));
  const paths = [
    ...new Map([...keysOf(defaults), ...keysOf(values)].map((path) => [formatPath(path), path])).values(),
  ];
  const valueOf = (path: (typeof paths)[number]): Json | undefined =>
    valueAt(values, ...path) ?? valueAt(defaults, ...path);
  // A list is given whole, so only the user's own can be spoilt.
  const settable = paths.filter(
    (path) => valueAt(values, ...path) !== undefined || path.every((step) => typeof step === 'string'),
  );
  const copied = settable.filter(
    (path) =>
      path.length > 1 && path.slice(-2).every((step) => typeof step === 'number' || rendered.has(step)),
  );
  const numbers = settable.filter(
    (path) => typeof valueOf(path) === 'number' && rendered.has(JSON.stringify(valueOf(path))),
  );
  const placedAt = (path: (typeof paths)[number]): Mistake['isRight'] => {
    return ({ valuesPath, defaultsPath }) =>
      defaultsPath === undefined ? valuesPath && formatPath(valuesPath) === formatPath(path) : false;
  };
  for (const path of spread(copied, TRIES_PER_KIND * 2)) {
    const typo = misspelt(String(path.at(-1)), choiceFor(formatPath(path)));
    const spoilt = renamed(withValue(values, path, valueOf(path)), path, typo);
    const kind = 'misspelt key in the values';
    yield {
      kind,
      where: formatPath(path),
      release: await render(chart, spoilt),
      isRight: placedAt(path.with(-1, typo)),
    };
  }
  for (const path of spread(numbers, TRIES_PER_KIND)) {
    const spoilt = withValue(values, path, 'many');
    const kind = 'wrong type in the values';
    yield { kind, where: formatPath(path), release: await render(chart, spoilt), isRight: placedAt(path) };
  }
}

const measured = new Set<string>();
for await (const sample of samplesOf(process.argv.slice(2))) {
  if (measured.has(sample.chart)) continue;
  measured.add(sample.chart);
  const before = await findingsOn(sample.release);
  for (const mistakes of [inTemplates(sample), inValues(sample)]) {
    for await (const { kind, where, release, isRight } of mistakes) {
      const after = release === undefined ? [] : [...(await findingsOn(release))];
      const [at, [finding, template] = []] = after.find(([key]) => !before.has(key)) ?? [];
      if (finding === undefined) continue;
      const written = finding.written() ?? {};
      const answer = isRight(written, template);
      for (const name of [kind, 'all']) {
        const total = (totals[name] ??= { findings: 0, given: 0, right: 0 });
        total.findings++;
        if (answer !== undefined) total.given++;
        if (answer === true) total.right++;
      }
      if (answer !== true) {
        console.log(
          `${answer === false ? 'WRONG' : 'none'} ${sample.name}, ${kind}, ${where}: ${at ?? ''}`,
          JSON.stringify(written),
        );
      }
    }
  }
}
console.log({ charts: measured.size, ...totals });
rmSync(scratch, { recursive: true });
