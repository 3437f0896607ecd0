// Kustomize is given each kustomization as it was parsed here, with every path replaced by that of a copy.
import { basename } from 'node:path';
import { causeOf, readBytes } from '../../manifest/files.js';
import { arrayAt, isObject, stringAt, valueAt, type Json, type JsonObject } from '../../manifest/json.js';
import { memoise } from '../../manifest/memoise.js';
import type { Installed } from '../charts/install.js';
import type { Renderers } from '../deployed.js';
import { asGap, excused, GapError } from '../gap.js';
import { foldCase, isBuiltin } from './fields.js';
import { renderHelmChart } from './helm-charts.js';
import { helmChartsOf, type Kustomization, type Part, type Reference } from './kustomization.js';
import { ORIGIN_OPTION } from './run.js';

const PASSED_ON = `apiVersion kind metadata openapi namePrefix nameSuffix namespace commonLabels labels commonAnnotations
  patchesStrategicMerge patchesJson6902 patches images imageTags replacements replicas vars sortOptions resources components
  crds bases configMapGenerator secretGenerator generatorOptions configurations generators transformers validators`;
const HANDLED_HERE = ['helmGlobals', 'helmCharts', 'helmChartInflationGenerator', 'buildMetadata'];
const FETCHABLE = /^(https?:\/\/|github\.com\/)/;

/** What a copy stands for. */
export type Original = { file: string } | { installed: Installed; kustomization: Kustomization };

export interface Copy {
  folder: string;
  /** A part was left out, and that was reported. */
  isPartial: boolean;
  installs: Installed[];
}

export interface Copier {
  /** Throws a GapError. */
  copy: (kustomization: Kustomization) => Promise<Copy>;
  originalOf: (path: string) => Original | undefined;
}

export function openCopier(renderers: Renderers): Copier {
  const { workspace, onGap } = renderers;
  const originals = new Map<string, Original>();
  const passedOn = new Set(PASSED_ON.split(/\s+/).map(foldCase));
  const write = (content: string | Buffer, original: Original): string => {
    const name = basename(workspace.writeFile(content));
    originals.set(name, original);
    return `../${name}`;
  };
  const copyFile = memoise((file: string) => {
    try {
      return write(readBytes(file), { file });
    } catch (error) {
      throw new GapError({ file }, causeOf(error));
    }
  });

  /** Gives the part with its paths replaced, and notes in `whole` what it took in or left out. */
  const rewrite = async (part: Part, whole: Omit<Copy, 'folder'>): Promise<JsonObject> => {
    const leaveOut = (gap: GapError): void => {
      onGap(gap);
      whole.isPartial = true;
    };
    const replace = async ({ path, role, target }: Reference): Promise<string | undefined> => {
      switch (target.type) {
        case 'fault':
          throw new GapError(target.gap.place, `the kustomization does not build: ${target.gap.message}`);
        case 'file':
          return (role === 'generated' ? `${target.key}=` : '') + copyFile(target.file);
        case 'inline':
          return write(target.text, part.locate(path));
        case 'kustomization': {
          const included = await copy(target.kustomization);
          whole.isPartial ||= included.isPartial;
          whole.installs.push(...included.installs);
          return `../${basename(included.folder)}`;
        }
        case 'plugins': {
          const configurations: string[] = [];
          for (const plugin of target.plugins) {
            if (isBuiltin(plugin)) configurations.push(JSON.stringify(await rewrite(plugin, whole)));
            else
              leaveOut(
                excused(part.locate(path), 'plugins are not run, so what this one makes is not checked'),
              );
          }
          return configurations.length === 0
            ? undefined
            : write(configurations.join('\n---\n'), part.locate(path));
        }
        case 'remote': {
          const canFetch = role !== 'plugin' && FETCHABLE.test(target.url);
          if (canFetch && workspace.allowNetwork) return stringAt(valueAt(part.value, ...path));
          const advice = canFetch ? 'without --allow-network' : 'from such a URL';
          leaveOut(
            excused(
              part.locate(path),
              `a remote ${role === 'component' || role === 'resource' ? role : 'file'} is not fetched ${advice}`,
            ),
          );
          return undefined;
        }
      }
    };
    const content = JSON.parse(JSON.stringify(part.value)) as JsonObject;
    const replacements = await Promise.all(part.references.map(replace));
    // From the end, so that taking an item out of a list moves none that is still to come.
    for (const [index, { path }] of [...part.references.entries()].reverse()) {
      const holder = valueAt(content, ...path.slice(0, -1)) as Record<string | number, Json | undefined>;
      const key = path.at(-1) ?? '';
      if (replacements[index] === undefined && Array.isArray(holder)) holder.splice(Number(key), 1);
      else holder[key] = replacements[index];
    }
    return content;
  };

  const copy = memoise(async (kustomization: Kustomization): Promise<Copy> => {
    if (kustomization.gap !== undefined) throw kustomization.gap;
    const keys = Object.keys(isObject(kustomization.value) ? kustomization.value : {});
    const unknown = keys.find((key) => !passedOn.has(foldCase(key)) && !HANDLED_HERE.includes(key));
    if (unknown !== undefined)
      throw new GapError(kustomization.locate([unknown]), 'a kustomization has no such field');

    const whole = { isPartial: false, installs: [] as Installed[] };
    const references = kustomization.references.filter(({ role }) => role !== 'values');
    const content = await rewrite({ ...kustomization, references }, whole);
    const skip = (gap: GapError): [] => {
      onGap(gap);
      whole.isPartial = true;
      return [];
    };
    if (content.helmChartInflationGenerator)
      skip(
        excused(
          kustomization.locate(['helmChartInflationGenerator']),
          'this field is not rendered; helmCharts is',
        ),
      );
    const rendered = await Promise.all(
      helmChartsOf(kustomization).map(async (_, index) => {
        try {
          const installed = await renderHelmChart(kustomization, index, renderers);
          whole.installs.push(installed);
          return installed.gap === undefined
            ? [write(installed.output, { installed, kustomization })]
            : skip(installed.gap);
        } catch (error) {
          return skip(asGap(error));
        }
      }),
    );

    const own = {
      ...Object.fromEntries(Object.entries(content).filter(([key]) => !HANDLED_HERE.includes(key))),
      resources: [...arrayAt(content, 'resources'), ...rendered.flat()],
      ...ORIGIN_OPTION,
    };
    const folder = workspace.writeFolder([['kustomization.yaml', JSON.stringify(own)]]);
    originals.set(basename(folder), { file: kustomization.file });
    return { folder, isPartial: whole.isPartial, installs: [...new Set(whole.installs)] };
  });

  return { copy, originalOf: (path) => originals.get(basename(path.replace(/\/kustomization\.yaml$/, ''))) };
}
