const PULLED = /^Pulled: \S+\nDigest: sha256:\w+$/gm;
const REPORT_START = /^(?=(?:Release "[^\n]*\n)?NAME: [^\n]*\nLAST DEPLOYED: )(?<!^Release "[^\n]*\n)/m;
const REPORT_HEAD = /^[^]*?\nHOOKS:(?=\n)/;
// Notes are free text. They last until the output of another command, if any.
const NOTES = /\nNOTES:\n[^]*?(?=\n---\n# Source: |$)/;

/** Blanks what Helm prints around manifests when it pulls a chart or reports on a release. Lines keep their numbers. */
export function withoutHelmReports(text: string): string {
  // Each search reads all of the input, and is several times as fast from a rare character.
  const rest = text.includes('256:') ? text.replace(PULLED, blank) : text;
  if (!rest.includes('YED: ')) return rest;
  return rest.split(REPORT_START).map(manifestsOfReport).join('');
}

function manifestsOfReport(report: string): string {
  // Without --dry-run or --debug it holds no manifest, and must not pass for a sound one.
  if (!report.includes('\nLAST DEPLOYED: ') || !report.includes('\nMANIFEST:\n')) return report;
  return report.replace(REPORT_HEAD, blank).replace('\nMANIFEST:\n', blank).replace(NOTES, blank);
}

function blank(text: string): string {
  return text.replace(/[^\n]+/g, '');
}
