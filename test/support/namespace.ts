import { run } from '../../tools/cluster/processes.js';

/** Test options that skip, with the reason, where `unshare` cannot make a Linux namespace with these arguments. */
export async function needsNamespace(...args) {
  const attempt = run('unshare', ['--map-root-user', ...args, 'true']);
  const { code, stderr } = await attempt.catch(({ message }) => ({ stderr: message }));
  return code === 0 ? {} : { skip: `no Linux namespace can be made here: ${stderr.trim()}` };
}
