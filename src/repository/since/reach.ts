// The files whose verdict a change can alter. Builds and renders that read one of them follow by the usual selection.
import { existsSync } from 'node:fs';
import { basename, dirname, join, posix, relative } from 'node:path';
import { foldersUp, isWithin, KUSTOMIZATION_FILES, mayDeploy, PROJECT_FILE } from '../../manifest/files.js';
import { stringAt, valueAt } from '../../manifest/json.js';
import { holdsPlaceholder } from '../../manifest/placeholders.js';
import { memoise } from '../../manifest/memoise.js';
import { CRD_TYPE } from '../../schema/crd.js';
import { enter, findFromRoot } from '../bounds.js';
import { archiveNamed } from '../charts/candidates.js';
import { CHART_FILE } from '../charts/chart.js';
import { FLUX_TARGET } from '../flux/kustomization.js';
import { withIncluded, type Kustomization } from '../kustomize/kustomization.js';
import type { Layout } from '../layout.js';
import { isShapedBy, type Selection } from '../selection.js';
import { bytesOf, orNone } from '../sources.js';
import type { FileChange, Changes } from './git.js';
import { documentsIn, leavesOf, namesDefinedIn, referencesIn } from './mentions.js';

/** These decide which files count, and by what rules. */
const SETTINGS = [PROJECT_FILE, '.gitignore', '.sourceignore'];
const MARKS_FOLDER = [CHART_FILE, ...KUSTOMIZATION_FILES];
const DEPLOYED_PATH = /^\.spec\.((sources?|sourceHydrator\.drySource)\.)?path$/;

/** Absent where the change can reach anything. `settings` are the files and folders that the command was given. */
export function reachOf(
  changes: Changes,
  whole: Selection,
  layout: Layout,
  settings: readonly string[],
): Set<string> | undefined {
  const { root } = layout;
  const textOf = memoise((file: string) => bytesOf(file).toString());
  const isSetting = (file: string): boolean =>
    SETTINGS.includes(basename(file)) || settings.some((path) => isWithin(path, file));
  const widens = ({ file, before = '' }: FileChange): boolean =>
    isSetting(file) || altersAll(before, textOf(file));
  if (changes.isOpaque || changes.files.some(widens)) return undefined;

  const reached = new Set<string>();
  /** Files whose objects may come out otherwise in some build, though not in all. */
  const altered = new Set<string>();
  const names = new Set<string>();
  const all = [...whole.context];
  const reachBelow = (path: string): void => {
    for (const file of all) if (isWithin(path, file)) reached.add(file);
  };
  // A file that nothing reads may pass for a patch only because one lies beside it, or a kustomization mentions it.
  const unread = all.filter((file) => !whole.isRead(file));
  const unreadIn = Map.groupBy(unread, (file) => dirname(file));
  const reachBeside = (path: string): void => {
    for (const file of unreadIn.get(dirname(path)) ?? []) reached.add(file);
  };
  const reachFrom = (file: string, path: string, isChartToo: boolean): void => {
    const beside = orNone(() => [enter(root, dirname(file), path, () => ({ file }))]);
    for (const entry of [...beside, findFromRoot(root, file, path)])
      if (entry !== undefined && (isChartToo || !existsSync(join(entry.path, CHART_FILE))))
        reachBelow(entry.path);
  };

  for (const { file, before } of [...changes.files, ...throughLinks(changes, root)]) {
    reached.add(file);
    const [name, isGone] = [basename(file), !existsSync(file)];
    names.add(name.startsWith('.argocd-source') ? basename(dirname(file)) : name);
    for (const archive of archiveNamed(file)) names.add(archive.name);
    if (MARKS_FOLDER.includes(name) && (isGone || before === undefined)) {
      reachBelow(dirname(file));
      names.add(basename(dirname(file)));
    }
    if (isGone) for (const user of usersOfGone(file, whole)) reached.add(user);
    if (isGone) reachBeside(file);
    if (KUSTOMIZATION_FILES.includes(name))
      for (const other of unread) if (before?.includes(relative(dirname(file), other))) reached.add(other);
    for (const defined of namesDefinedIn(before ?? '')) names.add(defined);

    // What the file no longer includes or deploys is now checked on its own.
    const kept = new Set(leavesOf(documentsIn(textOf(file))).map((leaf) => JSON.stringify(leaf)));
    for (const leaf of leavesOf(documentsIn(before ?? ''))) {
      const isDropped = !kept.has(JSON.stringify(leaf));
      const mayBePath = KUSTOMIZATION_FILES.includes(name) || /path|chart|components|patch/i.test(leaf.keys);
      if (isDropped && KUSTOMIZATION_FILES.includes(name)) reachBeside(join(dirname(file), leaf.text));
      if (name === CHART_FILE && isDropped && leaf.keys.endsWith('.name')) names.add(leaf.text);
      if (
        isDropped ? mayBePath && !/\.name(space)?$|\.values\./.test(leaf.keys) : DEPLOYED_PATH.test(leaf.keys)
      )
        reachFrom(file, leaf.text.slice(leaf.text.indexOf('=') + 1), isDropped);
    }
  }
  // What such a chart deploys is known only once it is rendered.
  if (reached.size > 0)
    for (const file of all) if (makesDeployers(textOf(file), layout.chartOf(file))) reached.add(file);

  // A path whose variable changes leaves a folder that nothing else names.
  const hasVariablePaths = whole.deployers.some(({ object }) =>
    holdsPlaceholder(valueAt(object, 'spec', 'path')),
  );
  const refersTo = memoise((file: string) => referencesIn(textOf(file)));
  const [expanded, looked] = [new Set<string>(), new Set<string>()];
  for (let size = -1; size < reached.size + names.size;) {
    size = reached.size + names.size;
    for (const kustomization of whole.kustomizations) {
      if (copiesBetweenObjects(kustomization) && [...kustomization.reads].some((file) => reached.has(file)))
        reached.add(kustomization.file);
      if (isShapedBy(kustomization, reached)) for (const file of kustomization.reads) altered.add(file);
    }
    for (const file of [...reached, ...altered]) {
      if (expanded.has(file)) continue;
      expanded.add(file);
      const text = textOf(file);
      if (definesCrd(text) || (hasVariablePaths && text.includes('postBuild'))) return undefined;
      for (const name of namesDefinedIn(text)) names.add(name);
      // A deployer that is selected has all that it deploys checked. One outside the named paths is not selected.
      for (const leaf of whole.files.has(file) || !mayDeploy(text) ? [] : leavesOf(documentsIn(text)))
        if (DEPLOYED_PATH.test(leaf.keys)) reachFrom(file, leaf.text, false);
      for (const folder of foldersUp(dirname(file), root)) {
        if (!existsSync(join(folder, CHART_FILE)) || looked.has(folder)) continue;
        looked.add(folder);
        reachBelow(folder);
        names
          .add(basename(folder))
          .add(stringAt(documentsIn(textOf(join(folder, CHART_FILE)))[0], 'name') ?? '');
      }
    }
    for (const name of names) {
      if (looked.has(name)) continue;
      looked.add(name);
      for (const file of all) if (refersTo(file)(name)) reached.add(file);
    }
  }
  // A build may read a file that is not among those to check: one that is no YAML, or a base outside the named folder.
  for (const { file, reads } of whole.kustomizations)
    if ([...reads].some((read) => reached.has(read) && !whole.files.has(read))) reached.add(file);
  return reached;
}

const definesCrd = (text: string): boolean =>
  text.includes(CRD_TYPE.kind) && /openAPIV3Schema|versions/.test(text);

/**
 * A CRD bears on every object of its kind. So does a release that is gone, whose chart may have had one, and a patch
 * that no longer completes Flux's objects.
 */
function altersAll(before: string, after: string): boolean {
  const marksOf = (text: string): string[] =>
    leavesOf(
      documentsIn(text).map((document) => {
        const isRelease = /^(HelmRelease|Application)$/.test(stringAt(document, 'kind') ?? '');
        return { release: isRelease ? valueAt(document, 'metadata', 'name') : null, document };
      }),
    )
      .filter(
        ({ keys, text: name }) =>
          /^\.release$|\.helmCharts\.name$/.test(keys) ||
          (keys.includes('.target.') && FLUX_TARGET.test(name)),
      )
      .map((leaf) => JSON.stringify(leaf));
  if (definesCrd(before) || definesCrd(after)) return true;
  const kept = new Set(marksOf(after));
  return marksOf(before).some((mark) => !kept.has(mark));
}

/** A changed file under each other path that leads to it. */
function throughLinks({ files, links }: Changes, root: string): FileChange[] {
  return links.flatMap((link) =>
    orNone(() => [enter(root, dirname(link), basename(link), () => ({ file: link })).path]).flatMap(
      (target) =>
        files
          .filter(({ file }) => isWithin(target, file))
          .map((change) => ({ ...change, file: join(link, relative(target, change.file)) })),
    ),
  );
}

/** The kustomizations that miss a file, and the deployers of a folder that held this one. */
function usersOfGone(gone: string, { kustomizations, deployers }: Selection): string[] {
  const holdsIt = (path: string): boolean => gone.includes(posix.join('/', path, '/'));
  return [
    ...kustomizations.filter(({ references }) => references.some(({ target }) => target.type === 'fault')),
    ...deployers.filter(({ object }) =>
      leavesOf(object).some(
        ({ keys, text }) => keys.endsWith('.components') || (DEPLOYED_PATH.test(keys) && holdsIt(text)),
      ),
    ),
  ].map(({ file }) => file);
}

function makesDeployers(text: string, chart: string | undefined): boolean {
  if (chart !== undefined && mayDeploy(text)) return true;
  if (!text.includes('repoURL')) return false;
  return (
    !mayDeploy(text) || leavesOf(documentsIn(text)).some(({ keys }) => /\.values\w*\..*repoURL$/.test(keys))
  );
}

function copiesBetweenObjects(top: Kustomization): boolean {
  const copies = ({ value }: Kustomization): boolean =>
    ['replacements', 'vars', 'transformers'].some((field) => valueAt(value, field));
  return [top, ...[...withIncluded(top)].filter(({ isComponent }) => isComponent)].some(copies);
}
