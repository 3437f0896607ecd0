// The dialect of robfig/cron, which the API server parses schedules with.
import type { Cure } from '../refusal.js';
import { advice, text } from './syntax.js';

interface CronField {
  least: number;
  most: number;
  names?: readonly string[];
}

const UNITS: readonly CronField[] = [
  { least: 0, most: 59 },
  { least: 0, most: 23 },
  { least: 1, most: 31 },
  { least: 1, most: 12, names: 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ') },
  { least: 0, most: 6, names: 'sun mon tue wed thu fri sat'.split(' ') },
];

const DESCRIPTOR =
  /^@(?:yearly|annually|monthly|weekly|daily|midnight|hourly|every [-+]?[\d.][\d.nuµμmsh]*)$/;

const fieldsOf = (schedule: string): string[] => schedule.trim().split(/\s+/);

function numberIn(word: string, { least, names = [] }: CronField): number {
  const named = names.indexOf(word.toLowerCase());
  if (named >= 0) return least + named;
  return /^\+?\d+$/.test(word) ? Number(word) : NaN;
}

function isRange(range: string, unit: CronField): boolean {
  const [span = '', step = '1', ...moreSteps] = range.split('/');
  if (moreSteps.length > 0 || !/^\+?0*[1-9]\d*$/.test(step)) return false;
  const [from = '', to = from, ...moreEnds] = span.split('-');
  if (from === '*' || from === '?') return true;
  const [start, end] = [numberIn(from, unit), numberIn(to, unit)];
  return moreEnds.length === 0 && unit.least <= start && start <= end && end <= unit.most;
}

function isSchedule(schedule: string): boolean {
  if (schedule.startsWith('@')) return DESCRIPTOR.test(schedule);
  const fields = fieldsOf(schedule);
  return (
    fields.length === UNITS.length &&
    UNITS.every((unit, index) =>
      fields[index]?.split(',').every((part) => part === '' || isRange(part, unit)),
    )
  );
}

function cure(schedule: string): Cure | undefined {
  if (schedule.includes('TZ=')) return { type: 'use', field: 'timeZone' };
  const fields = fieldsOf(schedule);
  if (fields.length === 6) return advice('there is no field for seconds or years');
  return fields[4]?.includes('7') ? advice('Sunday is 0') : undefined;
}

export const cron = text(
  'be a cron schedule of five fields: minute, hour, day of month, month and day of week',
  isSchedule,
  cure,
);
