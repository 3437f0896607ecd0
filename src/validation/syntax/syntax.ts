import { distance } from 'fastest-levenshtein';
import type { Json } from '../../manifest/json.js';
import { shorten } from '../../manifest/path.js';
import type { Cure } from '../refusal.js';

const MAX_SHOWN_LENGTH = 160;

/** What a value must look like. It accepts a value of another type, which is `wrong-type`'s to report. */
export interface Syntax {
  /** Completes "it must". */
  demand: string;
  accepts: (value: Json) => boolean;
  cure?: (value: Json) => Cure | undefined;
  /** Set for an enum. */
  options?: readonly string[];
  /** For an IP address or range: what a server with strict validation demands besides. */
  strict?: Syntax;
}

export function text(
  demand: string,
  accepts: (value: string) => boolean,
  cure?: (value: string) => Cure | undefined,
): Syntax {
  return {
    demand,
    accepts: (value) => typeof value !== 'string' || accepts(value),
    cure: (value) => (typeof value === 'string' ? cure?.(value) : undefined),
  };
}

export function matching(demand: string, pattern: RegExp): Syntax {
  return text(demand, (value) => pattern.test(value));
}

export function oneOf(...options: readonly string[]): Syntax {
  const shown = options.flatMap((option) => (option === '' ? [] : [`"${option}"`])).join(', ');
  const syntax = text(
    options.length === 1 ? `be ${shown}` : `be one of ${shorten(shown, MAX_SHOWN_LENGTH)}`,
    (value) => options.includes(value),
    (value) => nearestOption(value, options),
  );
  return { ...syntax, options };
}

export function nearestOption(value: string, options: readonly string[]): Cure | undefined {
  if (value.length > MAX_SHOWN_LENGTH) return undefined;
  const typed = value.trim().toLowerCase();
  for (let slips = 0; slips <= Math.min(2, typed.length / 4); slips++) {
    const [near, ...others] = options.filter((option) => distance(typed, option.toLowerCase()) === slips);
    if (near) return others.length === 0 ? { type: 'choose', value: near } : undefined;
  }
  return undefined;
}

export function between(least: number, most: number): Syntax {
  return {
    demand: `be between ${least} and ${most}`,
    accepts: (value) =>
      typeof value !== 'number' || !Number.isInteger(value) || (value >= least && value <= most),
  };
}

function atLeast(least: number): Syntax {
  return { ...between(least, Infinity), demand: least === 0 ? 'not be negative' : `be at least ${least}` };
}

export function maxBytes(most: number): Syntax {
  return text(`be at most ${most} bytes long`, (value) => Buffer.byteLength(value) <= most);
}

export function maxItems(most: number): Syntax {
  return {
    demand: `have at most ${most} item${most === 1 ? '' : 's'}`,
    accepts: (value) => !Array.isArray(value) || value.length <= most,
  };
}

export function advice(text: string): Cure {
  return { type: 'advice', text };
}

export const MAX_INT32 = 2 ** 31 - 1;

export const int32 = between(-MAX_INT32 - 1, MAX_INT32);
export const nonNegative = atLeast(0);
export const positive = atLeast(1);
export const notBlank = matching('not be blank', /\S/);
export const absolutePath = matching('start with "/"', /^\//);
