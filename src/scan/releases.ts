import { failureOf } from '../pipeline/failure.js';
import { checkSet } from '../pipeline/pipeline.js';
import { readRelease } from '../pipeline/read.js';
import type { Setting } from '../pipeline/run.js';
import type { Verdict } from '../pipeline/verdict.js';
import { decodeRecord } from '../helm/decode.js';
import { identifyInstaller } from '../helm/installer.js';
import { addResults, addVerdicts, emptyResults, type Results } from '../report/results.js';
import type { SchemaSource } from '../schema/kind.js';
import type { Api } from '../client/api.js';
import { deployedRecords, type DeployedRecord, type OnGap } from './inventory.js';

/** One run of `fieldgate scan`. */
export interface Scan extends Setting {
  api: Api;
  /** The cluster's, with any new CRDs laid over them. */
  schemas: SchemaSource;
  currentSchemas: SchemaSource;
  namespace: string | undefined;
  results: Results;
  progress: (text: string) => void;
  onGap: OnGap;
}

/** Reports what the next upgrade of each release would meet, if it changed nothing. */
export async function scanReleases(scan: Scan): Promise<void> {
  const latest = new Map<string, { revision: number; results: Results }>();
  for await (const deployed of deployedRecords(scan.api, scan.namespace, scan.onGap)) {
    const { namespace = '', release, revision } = deployed;
    const key = `${namespace}/${release}`;
    if ((latest.get(key)?.revision ?? -1) > revision) continue;
    scan.progress(`Helm release ${latest.size + 1}`);
    const results = emptyResults();
    addVerdicts(results, await verdictsOn(deployed, scan));
    // A name that was cut from the manifest keeps all of it in memory, and a copy does not.
    latest.set(key, { revision, results: structuredClone(results) });
  }
  for (const { results } of latest.values()) addResults(scan.results, results);
}

async function verdictsOn(
  { record, namespace, name, release }: DeployedRecord,
  scan: Scan,
): Promise<Verdict[]> {
  try {
    const decoded = decodeRecord(record);
    return await checkSet(readRelease(decoded, 'upgrade', namespace, identifyInstaller(decoded)), scan);
  } catch (error) {
    return [failureOf({ kind: record.driver, namespace, name, release }, error)];
  }
}
