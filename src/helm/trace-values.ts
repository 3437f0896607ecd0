import { LimitError, MAX_DEPTH } from '../manifest/limits.js';
import type { Json } from '../manifest/json.js';
import { textOf, type Release } from './release.js';
import { applyFunction, withoutLiterals } from './template-functions.js';
import {
  parseTemplate,
  TemplateSyntaxError,
  type Pipeline,
  type Statement,
  type Term,
} from './template-syntax.js';
import { mark, newUsage, select, union, type Meaning, type Usage } from './value-usage.js';

type Variables = Map<string, Meaning[]>;

const DOCUMENTATION = /(^|\/)(README|UPGRAD|CHANGELOG)[^/]*$/;
const MAX_STEPS = 500_000;
const MAX_TEMPLATE_BYTES = 8 * 1024 * 1024;

/**
 * Follows `.Values` through every branch of a chart's templates, without rendering them.
 * Gives nothing for a chart that it cannot follow.
 */
export function traceValues(release: Release): Usage | undefined {
  const templates = release.chart?.templates ?? [];
  const size = templates.reduce((sum, { data }) => sum + (data?.length ?? 0), 0);
  if (size === 0 || size > MAX_TEMPLATE_BYTES) return undefined;
  try {
    return new Trace(release).run();
  } catch (error) {
    if (error instanceof TemplateSyntaxError || error instanceof LimitError) return undefined;
    throw error;
  }
}

class Trace {
  readonly #release: Release;
  readonly #values = newUsage();
  readonly #root: Meaning[] = [
    {
      entries: new Map<string, Meaning[]>([
        ['Values', [this.#values]],
        // So that `include (print .Template.BasePath "/a.yaml")` finds the file under its name in the record.
        ['Template', [{ entries: new Map([['BasePath', ['templates']]]) }]],
      ]),
    },
  ];
  readonly #defines = new Map<string, Statement[][]>();
  readonly #running = new Set<Statement[]>();
  readonly #ranWith = new Map<Statement[], Set<Meaning>>();
  readonly #tplContexts = new Set<Meaning>();
  #steps = 0;
  #depth = 0;

  constructor(release: Release) {
    this.#release = release;
  }

  run(): Usage {
    const { chart, config } = this.#release;
    const files = (chart?.templates ?? []).map(({ name, data }) => {
      const file = parseTemplate(textOf(data), this.#defines);
      this.#defines.set(name, [file]);
      return file;
    });
    for (const file of files) this.#runTemplate(file, this.#root);

    // `tpl` renders text from the values or the chart's files, and which text is not known.
    if (this.#tplContexts.size === 0) return this.#values;
    const texts = [
      ...stringsIn(config),
      ...stringsIn(chart?.values),
      ...(chart?.files ?? []).filter(({ name }) => !DOCUMENTATION.test(name)).map(({ data }) => textOf(data)),
    ];
    for (const text of texts.filter(
      (candidate) => candidate.includes('{{') && candidate.includes('Values'),
    )) {
      for (const template of this.#parseLeniently(text)) this.#runTemplate(template, [...this.#tplContexts]);
    }
    return this.#values;
  }

  // A dashboard or an alert rule has braces too. Keep what can be read of it.
  #parseLeniently(text: string): Statement[][] {
    const attempt = (source: string): Statement[] | undefined => {
      try {
        return parseTemplate(source, this.#defines);
      } catch (error) {
        if (error instanceof TemplateSyntaxError) return undefined;
        throw error;
      }
    };
    const whole = attempt(text);
    return whole === undefined ? text.split('\n').map((line) => attempt(line) ?? []) : [whole];
  }

  #runTemplate(body: Statement[], context: Meaning[]): void {
    const seen = this.#ranWith.get(body);
    if (seen !== undefined && context.length > 0 && context.every((meaning) => seen.has(meaning))) return;
    if (this.#running.has(body)) {
      // Recursion goes down a structure to any depth.
      mark(context, 'whole');
      return;
    }
    if (context.length === 1)
      this.#ranWith.set(body, (seen ?? new Set<Meaning>()).add(context[0] as Meaning));
    this.#running.add(body);
    this.#runStatements(body, context, new Map([['$', context]]));
    this.#running.delete(body);
  }

  #runStatements(statements: readonly Statement[], dot: Meaning[], variables: Variables): void {
    if (++this.#depth > MAX_DEPTH) throw new LimitError();
    for (const { keyword, pipeline, body, otherwise } of statements) {
      let result = this.#evaluate(pipeline, dot, variables);
      if (keyword === 'range') result = withoutLiterals(select(result, undefined));
      for (const target of pipeline.targets) assign(variables, target, result);
      if (keyword === 'print') {
        if (pipeline.targets.length === 0) mark(result, 'whole');
        continue;
      }
      this.#runStatements(body, keyword === 'if' ? dot : result, variables);
      this.#runStatements(otherwise, dot, variables);
    }
    this.#depth--;
  }

  #evaluate({ commands }: Pipeline, dot: Meaning[], variables: Variables): Meaning[] {
    let piped: Meaning[][] = [];
    for (const [head, ...terms] of commands) {
      if (++this.#steps > MAX_STEPS) throw new LimitError();
      if (head === undefined) continue;
      const args = [...terms.map((term) => this.#meaningOf(term, dot, variables)), ...piped];
      if (head.type === 'word') {
        piped = [this.#call(head.name, args)];
        continue;
      }
      // With arguments this is a method, such as `.Files.Get`.
      mark(union(args), 'whole');
      piped = [this.#meaningOf(head, dot, variables)];
    }
    return piped[0] ?? [];
  }

  #meaningOf(term: Term, dot: Meaning[], variables: Variables): Meaning[] {
    if (term.type === 'text') return [term.text];
    if (term.type === 'word') return /^\d+$/.test(term.name) ? [term.name] : this.#call(term.name, []);
    const base =
      term.type === 'group'
        ? this.#evaluate(term.pipeline, dot, variables)
        : term.variable === '.'
          ? dot
          : (variables.get(term.variable) ?? []);
    // `.Values.AsMap` is the same map.
    return term.fields.reduce((from, field) => (field === 'AsMap' ? from : select(from, field)), base);
  }

  #call(name: string, args: Meaning[][]): Meaning[] {
    const [first = [], context = []] = args;
    if (name === 'tpl') {
      mark(first, 'whole');
      for (const meaning of context) this.#tplContexts.add(meaning);
      for (const text of first.filter((meaning) => typeof meaning === 'string')) {
        for (const template of this.#parseLeniently(text)) this.#runTemplate(template, context);
      }
      return [];
    }
    if (name !== 'include' && name !== 'template') return applyFunction(name, args);

    const [target] = first;
    const bodies = typeof target === 'string' ? this.#defines.get(target) : undefined;
    if (bodies !== undefined) for (const body of bodies) this.#runTemplate(body, context);
    else if (typeof target === 'string') this.#handOn(context);
    // A computed name could be any of them.
    else this.#runAllDefines(context);
    return [];
  }

  #handOn(context: Meaning[]): void {
    mark(context, 'handedOn');
    // A library's helpers often render the values that they are given.
    this.#tplContexts.add(this.#root[0] as Meaning);
  }

  #runAllDefines(context: Meaning[]): void {
    for (const body of [...this.#defines.values()].flat()) {
      if (!this.#running.has(body)) this.#runTemplate(body, context);
    }
  }
}

// Branches are not told apart, so a variable stands for everything that it was ever given.
function assign(variables: Variables, name: string, meanings: Meaning[]): void {
  const earlier = variables.get(name);
  variables.set(name, earlier === undefined ? meanings : withoutLiterals(union([earlier, meanings])));
}

function stringsIn(root: Json | undefined): string[] {
  const reached = [root];
  for (const value of reached) {
    if (typeof value === 'object' && value !== null)
      for (const child of Object.values(value)) reached.push(child);
  }
  return reached.filter((value) => typeof value === 'string');
}
