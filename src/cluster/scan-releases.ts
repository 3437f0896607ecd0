import { recordFailure } from '../admission/review-record.js';
import { checkRelease } from '../check/check-release.js';
import type { Policy } from '../check/policy.js';
import type { Verdict } from '../check/verdict.js';
import { decodeRecord } from '../helm/decode.js';
import { addReport, addVerdicts, emptyReport, type Report } from '../report/report.js';
import type { SchemaSource } from '../schema/kind.js';
import type { Api } from './api.js';
import { deployedRecords, type DeployedRecord, type OnGap } from './inventory.js';

/** One run of `fieldgate scan`. */
export interface Scan {
  api: Api;
  /** The cluster's, with any new CRDs laid over them. */
  schemas: SchemaSource;
  currentSchemas: SchemaSource;
  policy: Policy;
  namespace: string | undefined;
  report: Report;
  progress: (text: string) => void;
  onGap: OnGap;
}

/** Reports what the next upgrade of each release would meet, if it changed nothing. */
export async function scanReleases(scan: Scan): Promise<void> {
  const latest = new Map<string, { revision: number; report: Report }>();
  for await (const deployed of deployedRecords(scan.api, scan.namespace, scan.onGap)) {
    const { namespace = '', release, revision } = deployed;
    const key = `${namespace}/${release}`;
    if ((latest.get(key)?.revision ?? -1) > revision) continue;
    scan.progress(`Helm release ${latest.size + 1}`);
    const report = emptyReport();
    addVerdicts(report, await verdictsOn(deployed, scan));
    latest.set(key, { revision, report });
  }
  for (const { report } of latest.values()) addReport(scan.report, report);
}

async function verdictsOn(
  { record, namespace, name, release }: DeployedRecord,
  scan: Scan,
): Promise<Verdict[]> {
  try {
    return await checkRelease(decodeRecord(record), scan.schemas, {
      policy: scan.policy,
      operation: 'upgrade',
      namespace,
    });
  } catch (error) {
    return [recordFailure({ kind: record.driver, namespace, name, release }, error)];
  }
}
