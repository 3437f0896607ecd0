// The server reads a time zone from the files of the tz database. Node's Intl has the same names, and a few more.
import type { Cure } from '../refusal.js';
import { advice, nearestOption, text } from './syntax.js';

/** Intl takes other abbreviations too, such as PST. */
const THREE_LETTERS = /^(CET|EET|EST|GMT|HST|MET|MST|PRC|ROC|ROK|UCT|UTC|WET)$/;

/** Files that some servers have, and zones that the oldest supported Node lacks. */
const BEYOND_INTL = /^((posix|right)\/|(Factory|localtime|posixrules|America\/Coyhaique)$)/;

function canonicalZone(timeZone: string): string | undefined {
  try {
    return new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

function isZone(name: string): boolean {
  if (name.length === 3) return THREE_LETTERS.test(name);
  if (BEYOND_INTL.test(name)) return true;
  if (!/^[A-Z][-\w+]{1,13}(\/[A-Z][-\w+]{1,13}){0,2}$/.test(name)) return false;
  // Intl takes a name in any case, and a file has one.
  const canonical = canonicalZone(name);
  return canonical !== undefined && (canonical === name || canonical.toLowerCase() !== name.toLowerCase());
}

function cure(name: string): Cure | undefined {
  if (/^(UTC|GMT)?[-+]\d/.test(name)) return advice('name a city, since an offset is no time zone');
  return nearestOption(name, [...new Set(['UTC', ...Intl.supportedValuesOf('timeZone')])]);
}

export const timeZone = text('be the name of a time zone, such as "Europe/Berlin"', isZone, cure);
