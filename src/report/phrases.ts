import type { Finding, Subject } from '../check/verdict.js';
import { shorten } from '../manifest/path.js';

export const MAX_NAME_LENGTH = 253;
const MAX_PATH_LENGTH = 120;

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

/** `undeclared field; it belongs under "resources"` */
export function adviceOf({ message, hint }: Finding): string {
  return joined('; ', message, hint());
}

/** For where room is short. The end of a path says more than its start. */
export function briefPath(path: string): string {
  return path.length <= MAX_PATH_LENGTH ? path : `...${path.slice(3 - MAX_PATH_LENGTH)}`;
}
