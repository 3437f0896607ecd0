// The server reads a time zone from the files of the tz database. Temporal has the same names.
import type { Cure } from '../refusal.js';
import { advice, nearestOption, text } from './syntax.js';

/** Files that some servers have, and that name no zone for Temporal. */
const OTHER_FILES = /^((posix|right)\/|(Factory|localtime|posixrules)$)/;

function isZone(name: string): boolean {
  if (OTHER_FILES.test(name)) return true;
  try {
    // Temporal also takes an offset, and a name in any case, which it gives back as the database spells it.
    return /^[A-Z]/.test(name) && new Temporal.ZonedDateTime(0n, name).timeZoneId === name;
  } catch (error) {
    if (error instanceof RangeError) return false;
    throw error;
  }
}

function cure(name: string): Cure | undefined {
  if (/^(UTC|GMT)?[-+]\d/.test(name)) return advice('name a city, since an offset is no time zone');
  return nearestOption(name, [...new Set(['UTC', ...Intl.supportedValuesOf('timeZone')])]);
}

export const timeZone = text('be the name of a time zone, such as "Europe/Berlin"', isZone, cure);
