import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { gunzipSync } from 'node:zlib';
import ignore from 'ignore';
import { causeOf } from '../../manifest/files.js';
import { MIB } from '../../manifest/limits.js';
import { enter } from '../bounds.js';
import { GapError } from '../gap.js';
import { orNone, textOfFile } from '../sources.js';

/** Helm's own limit. */
const MAX_CHART_MIB = 100;

export interface LoadedFile {
  content: Buffer;
  /** Absent for a file of an archive. */
  path?: string;
}

/** A chart's files by their names in it. Those of a packed subchart are unpacked, as `charts/NAME.tgz.d/`. */
export type ChartFiles = Map<string, LoadedFile>;

/** Reads a chart's folder or archive. Links may not leave the root. Throws a GapError. */
export async function readChartFiles(path: string, root: string): Promise<ChartFiles> {
  let room = MAX_CHART_MIB * MIB;
  const files: ChartFiles = new Map();
  const take = (bytes: number): void => {
    // A file costs a block however small it is, which also bounds their number.
    if ((room -= bytes + 512) < 0)
      throw new GapError({ file: path }, `the chart is larger than the limit of ${MAX_CHART_MIB} MiB`);
  };
  const add = async (name: string, file: LoadedFile): Promise<void> => {
    if (!/^(charts\/[^/]+\/)*charts\/[^/_.][^/]*\.tgz$/.test(name)) files.set(name, file);
    else await addArchive(`${name}.d/`, file.content, file.path ?? path);
  };
  const addArchive = async (prefix: string, archive: Buffer, file: string): Promise<void> => {
    for (const [name, content] of await unpack(archive, file)) {
      take(content.length);
      await add(prefix + name, { content });
    }
  };
  const read = (file: string): Buffer => {
    take(statSync(file).size);
    return readFileSync(file);
  };

  try {
    if (!statSync(path).isDirectory()) await addArchive('', read(path), path);
    else
      for (const [name, file] of listChart(path, root, take))
        await add(name, { content: read(file), path: file });
  } catch (error) {
    throw error instanceof GapError ? error : new GapError({ file: path }, causeOf(error));
  }
  return files;
}

function listChart(
  chart: string,
  root: string,
  take: (bytes: number) => void,
): [name: string, file: string][] {
  const lines = orNone(() =>
    textOfFile(enter(root, chart, '.helmignore', () => ({ file: chart })).path).split(/\r?\n/),
  );
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add([
    '.git',
    '/templates/.?*',
    ...lines,
  ]);
  const list = (folder: string, prefix: string, above: readonly string[]): [string, string][] =>
    readdirSync(folder, { withFileTypes: true }).flatMap((listed) => {
      const name = prefix + listed.name;
      take(0);
      if (name === '.helmignore' || rules.ignores(listed.isDirectory() ? `${name}/` : name)) return [];
      const place = { file: join(folder, listed.name) };
      const { path, isFolder } = listed.isFile()
        ? { path: place.file, isFolder: false }
        : enter(root, folder, listed.name, () => place);
      if (above.includes(path)) throw new GapError(place, 'a link leads in a circle');
      return isFolder ? list(path, `${name}/`, [...above, path]) : [[name, path]];
    });
  return list(chart, '', [chart]);
}

/** The regular files of an archive, without its top folder. Nothing is written. */
async function unpack(archive: Buffer, file: string): Promise<[string, Buffer][]> {
  const { entries } = await import('tar/core');
  const files: [string, Buffer][] = [];
  try {
    const tar = gunzipSync(archive, { maxOutputLength: MAX_CHART_MIB * MIB });
    // The reader would unpack a second layer of gzip, past the limit.
    if (tar[0] === 0x1f) throw new Error();
    for await (const entry of entries(tar, { strict: true })) {
      const name = posix.normalize(entry.path.replaceAll('\\', '/').split('/').slice(1).join('/'));
      if (/^(\/|\.\.(\/|$))/.test(name))
        throw new GapError({ file }, 'a path in the archive leaves the chart');
      if (entry.type === 'File' && name !== '.') files.push([name, Buffer.from(await entry.bytes())]);
    }
  } catch (error) {
    throw error instanceof GapError
      ? error
      : new GapError({ file }, `not a chart archive of at most ${MAX_CHART_MIB} MiB`);
  }
  return files;
}
