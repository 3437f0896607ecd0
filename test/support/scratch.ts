import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Unlike tap's own, this folder is outside the checkout, so Node finds none of its packages from there. */
export function scratchFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), 'fieldgate-'));
  t.teardown(() => rmSync(folder, { recursive: true }));
  return folder;
}
