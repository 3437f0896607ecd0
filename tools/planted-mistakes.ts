import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';

export const CLASSES = ['bases', 'patches', 'templates', 'values'] as const;

const PER_CLASS = 25;

// Names of fields, which nobody chooses freely as they do those of labels or variables.
const FIELDS =
  `accessModes allowPrivilegeEscalation backendRefs capabilities containerPort envFrom failureThreshold fsGroup
  hostnames httpGet imagePullPolicy initialDelaySeconds interval limits livenessProbe maxReplicas minReplicas mountPath
  nodeSelector parentRefs periodSeconds protocol pullPolicy readinessProbe readOnly readOnlyRootFilesystem replicaCount replicas
  repository requests resources restartPolicy runAsGroup runAsNonRoot runAsUser secretName securityContext serviceAccountName
  serviceMonitor storageClassName strategy targetPort timeoutSeconds tolerations valueFrom volumeMounts`.split(
    /\s+/,
  );

export interface Mistake {
  class: (typeof CLASSES)[number];
  file: string;
  line: number;
  key: string;
}

/** Misspells keys in a repository: at most one in a folder, so that none hides another, and each in a way of its own. */
export function plant(root: string, seed: string): { mistakes: Mistake[]; undo: () => void } {
  const texts = new Map(
    readdirSync(root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && /\.(ya?ml|tpl)$/.test(entry.name))
      .map(({ parentPath, name }) => [
        relative(root, join(parentPath, name)),
        readFileSync(join(parentPath, name), 'utf8'),
      ]),
  );
  const rank = (text: string): string =>
    createHash('sha256')
      .update(seed + text)
      .digest('hex');
  const shuffled = <T>(items: T[]): T[] =>
    items
      .map((item) => [rank(JSON.stringify(item)), item] as const)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, item]) => item);
  const patches = patchFiles(texts);
  const candidates = [...texts].flatMap(([file, text]) => sitesIn(file, text, patches.has(file)));

  const mistakes: Mistake[] = [];
  for (const site of shuffled(candidates)) {
    const isTaken = mistakes.some(({ file }) => dirname(file) === dirname(site.file));
    if (isTaken || mistakes.filter((one) => one.class === site.class).length >= PER_CLASS) continue;
    const key = shuffled(typosOf(site.key)).find(
      (typo) => !FIELDS.includes(typo) && !mistakes.some((one) => one.key === typo),
    );
    if (key === undefined) continue;
    const lines = (texts.get(site.file) ?? '').split('\n');
    lines[site.line - 1] = lines[site.line - 1]?.replace(site.key, key) ?? '';
    writeFileSync(join(root, site.file), lines.join('\n'));
    mistakes.push({ ...site, key });
  }
  const undo = (): void => {
    for (const { file } of mistakes) writeFileSync(join(root, file), texts.get(file) ?? '');
  };
  return { mistakes, undo };
}

/** A letter left out, doubled, or swapped with the next. */
function typosOf(key: string): string[] {
  return Array.from({ length: key.length - 2 }, (_, index) => {
    const [start, letter, next, end] = [
      key.slice(0, index + 1),
      key.charAt(index + 1),
      key.charAt(index + 2),
      key.slice(index + 3),
    ];
    return [start + next + end, start + letter + letter + next + end, start + next + letter + end];
  })
    .flat()
    .filter((typo) => typo !== key);
}

function patchFiles(texts: ReadonlyMap<string, string>): Set<string> {
  const named = [...texts].flatMap(([file, text]) => {
    const sections = basename(file).startsWith('kustomization.')
      ? (text.match(/^patches\w*:.*(\n[ #-].*)*/gm) ?? [])
      : [];
    return (sections.join('\n').match(/[\w./-]+\.ya?ml/g) ?? []).map((path) => join(dirname(file), path));
  });
  return new Set(named);
}

function sitesIn(file: string, text: string, isPatch: boolean): Mistake[] {
  const above: { indent: number; key: string }[] = [];
  return text.split('\n').flatMap((content, index) => {
    const [, lead = '', key] = /^([ -]*)([A-Za-z]\w*):(\s|$)/.exec(content) ?? [];
    if (key === undefined) return [];
    while ((above.at(-1)?.indent ?? -1) >= lead.length) above.pop();
    const isUnder = (pattern: RegExp): boolean => above.some((parent) => pattern.test(parent.key));
    const isValues = isUnder(/^values(Inline|Object)?$/) || basename(file).includes('values');
    const inPatch = isPatch || isUnder(/^patch$/);
    const isField =
      FIELDS.includes(key) &&
      !isUnder(/^(data|stringData|labels|annotations|openAPIV3Schema)$/) &&
      (above.length > 0 || isValues);
    above.push({ indent: lead.length, key });
    const found = file.includes('templates/')
      ? 'templates'
      : inPatch
        ? 'patches'
        : isValues
          ? 'values'
          : 'bases';
    return isField ? [{ class: found, file, line: index + 1, key }] : [];
  });
}
