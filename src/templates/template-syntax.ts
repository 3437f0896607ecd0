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
  /** `:=`, and not `=`. */
  declares: boolean;
  commands: Term[][];
}

/** A line of a template. */
export interface TemplateLine {
  template: string;
  line: number;
}

export interface Text extends TemplateLine {
  keyword: 'text';
  text: string;
}

export interface TemplateAction extends TemplateLine {
  keyword: 'print' | 'if' | 'with' | 'range';
  pipeline: Pipeline;
  body: Statement[];
  otherwise: Statement[];
}

export type Statement = Text | TemplateAction;

export class TemplateSyntaxError extends Error {}

const TOKEN =
  /\s*(-?\}\}|"(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)*'|:=|[=|(,]|\)[.\p{L}\d_]*|\p{L}[\p{L}\d_]*|[^\s"`'=:|(),}]+)/uy;
const ACTION_START = /\{\{(-\s)?\s*(\/\*)?/g;
const MAX_NESTING = 200;

/** Gives a template's texts, trimmed as its actions ask, and the tokens of those actions. */
function* scan(source: string, onToken: () => void): Generator<[part: string | string[], line: number]> {
  let line = 1;
  let lineEnd = source.indexOf('\n');
  const lineAt = (offset: number): number => {
    for (; lineEnd >= 0 && lineEnd < offset; line++) lineEnd = source.indexOf('\n', lineEnd + 1);
    return line;
  };
  let trimsStart = false;
  for (let at = 0; ;) {
    ACTION_START.lastIndex = at;
    const start = ACTION_START.exec(source);
    const end = start?.index ?? source.length;
    const rest = trimsStart ? source.slice(at, end).trimStart() : source.slice(at, end);
    const text = start?.[1] === undefined ? rest : rest.trimEnd();
    if (text !== '') yield [text, lineAt(end - rest.length)];
    if (start === null) return;

    at = end + start[0].length;
    if (start[2] !== undefined) {
      at = source.indexOf('*/', at) + 2;
      if (at < 2) throw new TemplateSyntaxError();
    }
    const tokens: string[] = [];
    for (;;) {
      TOKEN.lastIndex = at;
      const token = TOKEN.exec(source)?.[1];
      if (token === undefined) throw new TemplateSyntaxError();
      at = TOKEN.lastIndex;
      onToken();
      trimsStart = token === '-}}';
      if (trimsStart || token === '}}') break;
      tokens.push(token);
    }
    if (tokens.length > 0) yield [tokens, lineAt(end)];
  }
}

/** Consumes tokens, which come last first, up to the closing parenthesis or the end. */
function parsePipeline(tokens: string[], depth = 0): Pipeline {
  if (depth > MAX_NESTING) throw new TemplateSyntaxError();
  const pipeline: Pipeline = { targets: [], declares: false, commands: [] };
  let command: Term[] = [];
  while (tokens.length > 0 && !tokens.at(-1)?.startsWith(')')) {
    const token = tokens.pop() as string;
    if (token === ':=' || token === '=') {
      pipeline.targets = command.flatMap((term) => (term.type === 'field' ? [term.variable] : []));
      pipeline.declares = token === ':=';
      command = [];
    } else if (token === '|') {
      pipeline.commands.push(command);
      command = [];
    } else if (token === '(') {
      const inner = parsePipeline(tokens, depth + 1);
      command.push({
        type: 'group',
        pipeline: inner,
        fields: tokens.pop()?.split('.', MAX_NESTING).slice(1) ?? [],
      });
    } else if (token !== ',') {
      command.push(parseTerm(token));
    }
  }
  pipeline.commands.push(command);
  return pipeline;
}

function parseTerm(token: string): Term {
  if (token.startsWith('`')) return { type: 'text', text: token.slice(1, -1) };
  if (/^["']/.test(token)) {
    const text = token.slice(1, -1).replace(/\\(.)/g, (_, next: string) => (next === 'n' ? '\n' : next));
    return { type: 'text', text };
  }
  if (!/^[.$]/.test(token)) return { type: 'word', name: token };
  const [variable, ...fields] = token.split('.', MAX_NESTING);
  return { type: 'field', variable: variable || '.', fields: fields.filter(Boolean) };
}

/** Returns a template's own statements, and adds those that it defines to `defines`. */
export function parseTemplate(
  template: string,
  source: string,
  defines: Map<string, Statement[]>,
  onToken: () => void,
): Statement[] {
  const root: Statement[] = [];
  const open: { outer: Statement[]; action?: TemplateAction }[] = [];
  let current = root;

  for (const [tokens, line] of scan(source, onToken)) {
    if (typeof tokens === 'string') {
      current.push({ keyword: 'text', template, line, text: tokens });
      continue;
    }
    const begin = (keyword: TemplateAction['keyword'], rest: string[]): TemplateAction => {
      const pipeline = parsePipeline(rest.reverse());
      const action = { keyword, template, line, pipeline, body: [], otherwise: [] };
      current.push(action);
      return action;
    };
    const [first = '', second = ''] = tokens;
    if (open.length > MAX_NESTING) throw new TemplateSyntaxError();
    if (first === 'end') {
      current = open.pop()?.outer ?? root;
    } else if (first === 'else') {
      const block = open.at(-1);
      if (block?.action === undefined) throw new TemplateSyntaxError();
      current = block.action.otherwise;
      if (second !== 'if' && second !== 'with') continue;
      block.action = begin(second, tokens.slice(2));
      current = block.action.body;
    } else if (first === 'if' || first === 'with' || first === 'range') {
      const action = begin(first, tokens.slice(1));
      open.push({ outer: current, action });
      current = action.body;
    } else if (first === 'define' || first === 'block') {
      if (first === 'block') begin('print', ['template', ...tokens.slice(1)]);
      open.push({ outer: current });
      current = [];
      defines.set(second.slice(1, -1), current);
    } else if (first !== 'break' && first !== 'continue') {
      begin('print', tokens);
    }
  }
  return root;
}
