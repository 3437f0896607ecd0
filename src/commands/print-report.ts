import { formatJson } from '../report/json.js';
import { formatJunit } from '../report/junit.js';
import { isIncomplete, type Report } from '../report/report.js';
import { formatSarif } from '../report/sarif.js';
import { formatText } from '../report/text.js';
import { VERSION, type Output } from './options.js';

export function printReport(report: Report, output: Output): void {
  const colour = process.stdout.isTTY && !process.env.NO_COLOR;
  const formats = {
    text: () => formatText(report, colour),
    json: () => formatJson(report),
    sarif: () => formatSarif(report, VERSION),
    junit: () => formatJunit(report),
  };
  process.stdout.write(formats[output]());
  if (output !== 'text') printGaps(report);
}

/** For when standard output goes to a file, and an exit status of 2 would otherwise have no visible cause. */
export function printGaps(report: Report): void {
  const results = report.results.filter((result) => isIncomplete(result, report));
  if (results.length > 0) process.stderr.write(formatText({ ...report, results }, false));
}

/** An incomplete run is 2 even with errors, since mending those would not make it pass. */
export function exitStatusOf(report: Report): number {
  if (report.results.some((result) => isIncomplete(result, report))) return 2;
  return report.summary.errors > 0 ? 1 : 0;
}
