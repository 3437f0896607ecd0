import { findProgram, MissingProgramError, onPath } from '../../tools/cluster/programs.js';
import { CORPUS } from '../../tools/corpus.js';

function skipOrFail(reason) {
  if (process.env.CI) throw new Error(reason);
  console.error(`skipping: ${reason}`);
  return { skip: reason };
}

/** Test options that skip, with the reason, when a program cannot be had. Under CI that is a failure. */
export async function needsPrograms(...programs) {
  try {
    for (const program of programs) await findProgram(...program.split(' '));
    return {};
  } catch (error) {
    if (!(error instanceof MissingProgramError)) throw error;
    return skipOrFail(error.message);
  }
}

export function needsCluster(...more) {
  const apiServer = ['kube-apiserver', process.env.FIELDGATE_KUBE_VERSION].filter(Boolean).join(' ');
  return needsPrograms(apiServer, 'etcd', 'kubectl', 'helm', ...more);
}

export const needsOnPath = (name) => (onPath(name) ? {} : skipOrFail(`${name} is not on PATH`));

export const needsCorpus = CORPUS ? {} : { skip: 'FIELDGATE_CORPUS is not set' };

/** The corpus's CRDs use features that only a recent API server has. */
export const needsCorpusCluster = process.env.FIELDGATE_KUBE_VERSION
  ? { skip: 'the corpus runs on the default Kubernetes version only' }
  : needsCorpus;
