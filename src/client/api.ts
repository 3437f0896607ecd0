import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { arrayAt, isObject, parseJson, stringAt, type Json, type JsonObject } from '../manifest/json.js';
import { UnavailableError } from '../schema/kind.js';

export class ApiError extends UnavailableError {
  /** The HTTP status, or 0 when there was no answer. */
  readonly status: number;
  /** The server's own explanation. It can quote what was sent, so it is not part of the message. */
  readonly detail: string;

  constructor(message: string, status = 0, detail = '') {
    super(message);
    this.status = status;
    this.detail = detail;
  }
}

export interface Call {
  method?: string;
  query?: Record<string, string | undefined>;
  body?: object;
  contentType?: string;
  /** Asks for the metadata alone. */
  partial?: 'PartialObjectMetadata' | 'PartialObjectMetadataList';
  /** How long the connection may stay silent. */
  silenceMs?: number;
  signal?: AbortSignal;
}

export interface Page {
  items: JsonObject[];
  resourceVersion: string;
}

/** Raw JSON in and out: client-node's typed calls rename `x-kubernetes-*` keys and drop unknown ones. */
export interface Api {
  call: (path: string, call?: Call) => Promise<Json>;
  /** Gives nothing for a 404. */
  find: (path: string, call?: Call) => Promise<Json | undefined>;
  pages: (path: string, size: number, call?: Call) => AsyncGenerator<Page>;
  /** Resolves once the server has answered. */
  stream: (path: string, call: Call) => Promise<AsyncGenerator<Json>>;
}

/** Without a file it looks where kubectl does, then for a pod's service account. */
export function connect(kubeconfig: string | undefined, defaultSilenceMs: number): Api {
  const { config, server } = loadConfig(kubeconfig);

  const open = async (path: string, call: Call): Promise<IncomingMessage> => {
    const { method = 'GET', query = {}, body, partial, signal, silenceMs = defaultSilenceMs } = call;
    const url = new URL(server + path);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, value);
    const headers = {
      accept: partial
        ? `application/json;as=${partial};g=meta.k8s.io;v=v1,application/json`
        : 'application/json',
      'content-type': call.contentType ?? 'application/json',
      'user-agent': 'fieldgate',
    };
    // This reads a rotated token, and makes a new agent: no request waits on a connection that has died.
    const options: RequestOptions = { method, headers, signal, timeout: silenceMs };
    await config.applyToHTTPSOptions(options);
    const request = (url.protocol === 'http:' ? httpRequest : httpsRequest)(url, options);
    request.on('timeout', () =>
      request.socket?.destroy(new ApiError('the API server did not answer in time')),
    );
    request.on('error', () => undefined).end(body && JSON.stringify(body));
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    const detail = stringAt(parseJson(await text(response)), 'message');
    throw new ApiError(
      `the API server answered ${status} ${response.statusMessage ?? ''}`.trim(),
      status,
      detail,
    );
  };

  const call: Api['call'] = (path, options = {}) =>
    open(path, options).then(text).then(parseAnswer).catch(explain);
  return {
    call,
    find: (path, options) =>
      call(path, options).catch((error: unknown) => {
        if (error instanceof ApiError && error.status === 404) return undefined;
        throw error;
      }),
    async *pages(path, size, options = {}) {
      let next: string | undefined;
      do {
        const list = await call(path, {
          ...options,
          query: { ...options.query, limit: String(size), continue: next },
        });
        const resourceVersion = stringAt(list, 'metadata', 'resourceVersion') ?? '';
        next = stringAt(list, 'metadata', 'continue');
        yield { items: arrayAt(list, 'items').filter(isObject), resourceVersion };
      } while (next !== undefined);
    },
    stream: async (path, options) => readLines(await open(path, options).catch(explain)),
  };
}

function loadConfig(file: string | undefined): { config: KubeConfig; server: string } {
  const config = new KubeConfig();
  try {
    if (file === undefined) config.loadFromDefault();
    else config.loadFromFile(file);
  } catch (error) {
    // The parser's message quotes the file, which holds credentials.
    throw new ApiError(
      `cannot read ${file ?? 'the kubeconfig'}: ${codeOf(error) ?? 'not a valid kubeconfig'}`,
    );
  }
  const server = config.getCurrentCluster()?.server;
  // With nothing to load, client-node makes up a context for localhost:8080.
  if (server === undefined || config.getCurrentContext() === 'loaded-context') {
    throw new ApiError('no cluster: found no kubeconfig with a current context');
  }
  return { config, server: server.replace(/\/$/, '') };
}

async function* readLines(response: IncomingMessage): AsyncGenerator<Json> {
  try {
    for await (const line of createInterface({ input: response })) yield parseAnswer(line);
  } catch (error) {
    explain(error);
  } finally {
    response.destroy();
  }
}

function parseAnswer(answer: string): Json {
  const json = parseJson(answer);
  if (json === undefined) throw new ApiError('the API server did not answer with JSON');
  return json;
}

function codeOf(error: unknown): string | undefined {
  return stringAt(error, 'code');
}

function explain(error: unknown): never {
  if (error instanceof ApiError) throw error;
  throw new ApiError(
    `the API server cannot be reached: ${codeOf(error) ?? 'check the credentials in the kubeconfig'}`,
  );
}
