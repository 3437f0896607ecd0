import { valueAt, type Json } from '../manifest/json.js';
import { LimitError, MIB } from '../manifest/limits.js';
import type { ChartNode } from '../helm/chart-tree.js';
import {
  childOf,
  collectionOf,
  is,
  newUsage,
  printed,
  UNKNOWN,
  type TemplateCollection,
  type Operand,
  type Operands,
  type Printout,
  type Usage,
} from './operand.js';
import { textOf, type Chart, type Release } from '../helm/release.js';
import { runTemplate, type TemplateRuntime } from './run-template.js';
import { applyFunction } from './template-functions.js';
import { parseTemplate, TemplateSyntaxError, type Statement } from './template-syntax.js';
import { holdsTemplate, readsValues, tplSources } from './tpl-sources.js';
import { Flow } from './value-flow.js';

/** In base64. */
const MAX_TEMPLATE_BYTES = 8 * MIB;
const STEPS_PER_TOKEN = 6;
const MAX_RECURSION = 2;

export interface Traced {
  values: Usage;
  /** What each template may print, under the name that Helm's `# Source:` gives it. */
  outputs: Map<string, Printout>;
  calls: TemplateRuntime['calls'];
}

/** Several rules ask for a release's trace, one after another. A trace is large, so only the latest is kept. */
let latest = new WeakMap<Release, Traced | undefined>();

/**
 * Follows `.Values` through every branch of the charts' templates, without rendering them.
 * Gives nothing for charts that it cannot follow.
 */
export function traceValues(
  release: Release,
  charts: readonly ChartNode[],
  defaults: Json,
): Traced | undefined {
  if (!latest.has(release))
    latest = new WeakMap([[release, traceCharts(charts, release.config ?? {}, defaults)]]);
  return latest.get(release);
}

function traceCharts(charts: readonly ChartNode[], config: Json, defaults: Json): Traced | undefined {
  const { traces } = (charts[0]?.chart ?? {}) as Partial<KeepingTraces>;
  // A trace depends on the user's values only if they hold templates for `tpl`.
  if (!(traces instanceof Map) || holdsTemplate(config)) return traceAnew(charts, config, defaults);
  const key = charts.map(({ folder }) => folder).join();
  return traces.getOrInsertComputed(key, () => traceAnew(charts, {}, defaults));
}

interface KeepingTraces extends Chart {
  traces: Map<string, Traced | undefined>;
}

/** For a chart that many releases share, so that it is followed once. */
export function keepingTraces(chart: Chart): KeepingTraces {
  return { ...chart, traces: new Map() };
}

function traceAnew(charts: readonly ChartNode[], config: Json, defaults: Json): Traced | undefined {
  const templates = charts.flatMap(({ chart }) => chart?.templates ?? []);
  if (templates.reduce((sum, { data }) => sum + (data?.length ?? 0), 0) > MAX_TEMPLATE_BYTES)
    return undefined;
  try {
    return new Trace(config, defaults).run(charts);
  } catch (error) {
    if (error instanceof TemplateSyntaxError || error instanceof LimitError) return undefined;
    throw error;
  }
}

class Trace {
  readonly #flow = new Flow();
  readonly #runtime: TemplateRuntime = {
    flow: this.#flow,
    call: (name, args) => this.#call(name, args),
    calls: new WeakMap(),
    at: { template: '', line: 1 },
    depth: 0,
  };
  readonly #values = newUsage([]);
  readonly #defaults: Json;
  readonly #tplSources: (of: Operands) => Set<string>;
  readonly #defines = new Map<string, Statement[]>();
  readonly #parsedTexts = new Map<string, Statement[][]>();
  /** For each template that has run, how many of its runs are under way. */
  readonly #running = new Map<Statement[], number>();
  readonly #latest = new Map<Statement[], { context: Operand; changes: number; output: Printout }>();
  #lacksTemplates = false;

  constructor(config: Json, defaults: Json) {
    this.#defaults = defaults;
    this.#tplSources = tplSources(this.#flow, [config, defaults]);
  }

  run(charts: readonly ChartNode[]): Traced {
    const contexts = new Map<ChartNode | undefined, TemplateCollection>();
    for (const node of charts) contexts.set(node, this.#contextOf(node, contexts.get(node.parent)));
    const files = charts
      .flatMap((node) =>
        (node.chart?.templates ?? []).map(({ name, data }) => ({
          name: `${node.folder}/${name}`,
          data,
          node,
        })),
      )
      .sort((a, b) => inHelmsOrder(a.name, b.name));
    for (const { name, data } of files) this.#defines.set(name, this.#parse(name, textOf(data)));

    const outputs = new Map<string, Printout>();
    for (const { name, node } of files) {
      if (/\/_[^/]*$/.test(name)) continue;
      const output = this.#run(this.#defines.get(name) ?? [], [contexts.get(node) as TemplateCollection]);
      this.#flow.use([output]);
      outputs.set(name, output);
    }
    if (this.#lacksTemplates || charts.some(({ chart }) => chart === undefined)) {
      this.#runForOthers([contexts.get(charts[0]) as TemplateCollection]);
    }
    return { values: this.#values, outputs, calls: this.#runtime.calls };
  }

  #contextOf(
    { name, chart = {}, folder, section }: ChartNode,
    parent: TemplateCollection | undefined,
  ): TemplateCollection {
    const values = section.reduce(childOf, this.#values);
    const context: TemplateCollection = {
      ...collectionOf([
        ['Values', [values]],
        ['Template', [collectionOf([['BasePath', [`${folder}/templates`]]])]],
        ['Chart', [collectionOf([['Name', [name]]])]],
        ['Files', [{ type: 'files', chart, prefixes: [''] }]],
        ['Subcharts', [collectionOf([])]],
        ['Release', [UNKNOWN]],
        ['Capabilities', [UNKNOWN]],
      ]),
      type: 'context',
    };
    if (parent !== undefined) {
      const flow = this.#flow;
      flow.set(flow.select([parent], 'Subcharts'), [name], [context]);
      flow.merge(
        [childOf(values, 'global')],
        [childOf(section.slice(0, -1).reduce(childOf, this.#values), 'global')],
      );
    }
    return context;
  }

  /** A template that is not at hand may render any of the values, and call any template that is. */
  #runForOthers(context: Operands): void {
    const texts = [...this.#tplSources([this.#values])].filter(readsValues);
    const uncalled = [...this.#defines.values()].filter((body) => !this.#running.has(body));
    for (const body of [...texts.flatMap((text) => this.#parseText(text)), ...uncalled]) {
      this.#flow.use([this.#run(body, context)], 'whole', true);
    }
  }

  #run(body: Statement[], context: Operands): Printout {
    const flow = this.#flow;
    const only = context.length === 1 ? context[0] : undefined;
    const last = this.#latest.get(body);
    if (last !== undefined && last.context === only && last.changes === flow.changes) return last.output;
    const running = this.#running.get(body) ?? 0;
    if (running >= MAX_RECURSION) {
      // Recursion goes down a structure to any depth.
      flow.use(context, 'whole', true);
      return printed([{ type: 'derived', from: context }]);
    }
    const { changes } = flow;
    this.#running.set(body, running + 1);
    const output = runTemplate(this.#runtime, body, context);
    this.#running.set(body, running);
    if (only !== undefined) this.#latest.set(body, { context: only, changes, output });
    return output;
  }

  #call(name: string, args: Operands[]): Operands {
    const [first = [], context = []] = args;
    if (name === 'include' || name === 'template') return this.#include(first, context);
    if (name !== 'tpl') return applyFunction(this.#flow, name, args);
    for (const text of this.#tplSources(first)) {
      for (const body of this.#parseText(text)) this.#flow.use([this.#run(body, context)], 'whole', true);
    }
    return [printed(first.map((text) => (typeof text === 'string' && text.includes('{{') ? UNKNOWN : text)))];
  }

  #include(target: Operands, context: Operands): Operands {
    const names = this.#flow.literalsOf(target) ?? this.#namesLike(target);
    const bodies = names.flatMap((name) => {
      const body = this.#defines.get(name);
      return body === undefined ? [] : [body];
    });
    return bodies.length === 0 ? this.#handOn(context) : bodies.map((body) => this.#run(body, context));
  }

  #namesLike(target: Operands): string[] {
    const patterns = target.map((name) => (is('derived')(name) ? name.fragments : undefined) ?? []);
    this.#flow.spend(this.#defines.size * (patterns.length + patterns.flat().length));
    return [...this.#defines]
      .filter(([, body]) => !this.#running.get(body))
      .map(([name]) => name)
      .filter((name) => patterns.some((fragments) => fragments.every((fragment) => name.includes(fragment))));
  }

  #handOn(context: Operands): Operands {
    const flow = this.#flow;
    this.#lacksTemplates = true;
    flow.use(context, 'handedOn', true);
    const given = [
      ...flow.reach(context, (operand) => (is('collection')(operand) ? flow.partsOf(operand) : [])),
    ];
    const tops = flow.select(given.filter(is('context')), 'Values').filter(is('usage'));
    for (const top of tops) {
      top.handedOn = true;
      // A library's helper may be told the path of a value: `"providedValues" (list "auth.password")`.
      for (const path of given
        .flatMap((text) => flow.literalsOf([text]) ?? [])
        .map((text) => text.split('.'))) {
        if (valueAt(this.#defaults, ...top.path, ...path) !== undefined) path.reduce(childOf, top);
      }
    }
    return [{ type: 'derived', from: context }];
  }

  #parse(name: string, source: string): Statement[] {
    return parseTemplate(name, source, this.#defines, () => this.#flow.spend(STEPS_PER_TOKEN));
  }

  // A dashboard or an alert rule has braces too. Keep what can be read of it.
  #parseText(text: string): Statement[][] {
    const attempt = (source: string): Statement[] | undefined => {
      this.#flow.spend(1 + (source.length >> 4));
      try {
        return this.#parse('', source);
      } catch (error) {
        if (!(error instanceof TemplateSyntaxError)) throw error;
        this.#flow.spend(100);
        return undefined;
      }
    };
    let bodies = this.#parsedTexts.get(text);
    if (bodies === undefined) {
      const whole = attempt(text);
      bodies = whole
        ? [whole]
        : text
            .split('\n')
            .filter(readsValues)
            .map((line) => attempt(line) ?? []);
      this.#parsedTexts.set(text, bodies);
    }
    return bodies;
  }
}

// The order decides which of two definitions wins, and which templates see what another has `set`.
function inHelmsOrder(a: string, b: string): number {
  return b.split('/').length - a.split('/').length || (a < b ? 1 : -1);
}
