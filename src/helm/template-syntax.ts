/** Go templates, parsed just far enough to follow where values go. */
export type Term =
  | { type: 'text'; text: string }
  | { type: 'word'; name: string }
  /** `.a.b` has the variable `.`; `$x.a` has `$x`. */
  | { type: 'field'; variable: string; fields: string[] }
  | { type: 'group'; pipeline: Pipeline; fields: string[] };

export interface Pipeline {
  /** The variables that take the result. */
  targets: string[];
  commands: Term[][];
}

export interface Statement {
  keyword: 'print' | 'if' | 'with' | 'range';
  pipeline: Pipeline;
  body: Statement[];
  otherwise: Statement[];
}

export class TemplateSyntaxError extends Error {}

const TOKEN =
  /\s*(-?\}\}|"(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)*'|:=|[=|(,]|\)[.\p{L}\d_]*|\p{L}[\p{L}\d_]*|[^\s"`'=:|(),}]+)/uy;
const ACTION_START = /\{\{(?:-\s)?\s*(\/\*)?/g;
const MAX_NESTING = 200;

function* readActions(source: string): Generator<string[]> {
  let at = 0;
  for (;;) {
    ACTION_START.lastIndex = at;
    const start = ACTION_START.exec(source);
    if (start === null) return;
    at = ACTION_START.lastIndex;
    if (start[1] !== undefined) {
      at = source.indexOf('*/', at);
      if (at < 0) throw new TemplateSyntaxError();
      continue;
    }
    const tokens: string[] = [];
    for (;;) {
      TOKEN.lastIndex = at;
      const token = TOKEN.exec(source)?.[1];
      if (token === undefined) throw new TemplateSyntaxError();
      at = TOKEN.lastIndex;
      if (token === '}}' || token === '-}}') break;
      tokens.push(token);
    }
    yield tokens;
  }
}

/** Consumes tokens, which come last first, up to the closing parenthesis or the end. */
function parsePipeline(tokens: string[], depth = 0): Pipeline {
  if (depth > MAX_NESTING) throw new TemplateSyntaxError();
  const pipeline: Pipeline = { targets: [], commands: [] };
  let command: Term[] = [];
  while (tokens.length > 0 && !tokens.at(-1)?.startsWith(')')) {
    const token = tokens.pop() as string;
    if (token === ':=' || token === '=') {
      pipeline.targets = command.flatMap((term) => (term.type === 'field' ? [term.variable] : []));
      command = [];
    } else if (token === '|') {
      pipeline.commands.push(command);
      command = [];
    } else if (token === '(') {
      const inner = parsePipeline(tokens, depth + 1);
      command.push({ type: 'group', pipeline: inner, fields: tokens.pop()?.split('.').slice(1) ?? [] });
    } else if (token !== ',') {
      command.push(parseTerm(token));
    }
  }
  pipeline.commands.push(command);
  return pipeline;
}

function parseTerm(token: string): Term {
  if (/^["`']/.test(token)) return { type: 'text', text: token.slice(1, -1) };
  if (!/^[.$]/.test(token)) return { type: 'word', name: token };
  const [variable, ...fields] = token.split('.');
  return { type: 'field', variable: variable || '.', fields: fields.filter(Boolean) };
}

/** Returns a template's own statements, and adds those that it defines to `defines`. */
export function parseTemplate(source: string, defines: Map<string, Statement[][]>): Statement[] {
  const root: Statement[] = [];
  const open: { outer: Statement[]; statement?: Statement }[] = [];
  let current = root;
  const begin = (keyword: Statement['keyword'], tokens: string[]): Statement => {
    const statement = { keyword, pipeline: parsePipeline(tokens.reverse()), body: [], otherwise: [] };
    current.push(statement);
    return statement;
  };

  for (const tokens of readActions(source)) {
    const [first = '', second = ''] = tokens;
    if (open.length > MAX_NESTING) throw new TemplateSyntaxError();
    if (first === 'end') {
      current = open.pop()?.outer ?? root;
    } else if (first === 'else') {
      const block = open.at(-1);
      if (block?.statement === undefined) throw new TemplateSyntaxError();
      current = block.statement.otherwise;
      if (second !== 'if' && second !== 'with') continue;
      block.statement = begin(second, tokens.slice(2));
      current = block.statement.body;
    } else if (first === 'if' || first === 'with' || first === 'range') {
      const statement = begin(first, tokens.slice(1));
      open.push({ outer: current, statement });
      current = statement.body;
    } else if (first === 'define' || first === 'block') {
      if (first === 'block') begin('print', ['template', ...tokens.slice(1)]);
      open.push({ outer: current });
      current = [];
      const name = second.slice(1, -1);
      defines.set(name, [...(defines.get(name) ?? []), current]);
    } else {
      begin('print', tokens);
    }
  }
  return root;
}
