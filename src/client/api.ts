import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { createInterface, type Interface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { arrayAt, isObject, parseJson, stringAt, type Json, type JsonObject } from '../manifest/json.js';
import { UnavailableError } from '../schema/kind.js';
import { credentialsOf } from './credentials.js';
import { loadContext, type Overrides } from './kubeconfig.js';

export class ApiError extends UnavailableError {
  /** The HTTP status, or 0 when there was no answer. */
  readonly status: number;
  /** The server's whole answer, a Status. It can quote what was sent, so it is not part of the message. */
  readonly answer: Json | undefined;

  constructor(message: string, status = 0, answer?: Json) {
    super(message);
    this.status = status;
    this.answer = answer;
  }
}

export interface Call {
  method?: string;
  query?: Record<string, string | undefined>;
  body?: object;
  contentType?: string;
  accept?: string;
  /** Asks for the metadata alone. */
  partial?: 'PartialObjectMetadata' | 'PartialObjectMetadataList';
  /** How long the connection may stay silent. */
  silenceMs?: number;
  signal?: AbortSignal;
  /** Takes the text of each Warning header, also of a refusal. It can quote what was sent. */
  onWarning?: (text: string) => void;
}

export interface Page {
  items: JsonObject[];
  resourceVersion: string;
}

/** Raw JSON in and out: client-node's typed calls rename `x-kubernetes-*` keys and drop unknown ones. */
export interface Api {
  /** Its context and address, to show. */
  cluster: string;
  /** The context's. */
  namespace: string;
  call: (path: string, call?: Call) => Promise<Json>;
  /** Gives nothing for a 404. */
  find: (path: string, call?: Call) => Promise<Json | undefined>;
  pages: (path: string, size: number, call?: Call) => AsyncGenerator<Page>;
  /** The lines of an answer in plain text, as they come. Leaving the loop closes the connection. */
  lines: (path: string, call?: Call) => AsyncGenerator<string>;
  /** Resolves once the server has answered, and ends when nothing has come for `quietMs`. */
  stream: (path: string, quietMs: number, call: Call) => Promise<AsyncGenerator<Json>>;
}

const TOO_MANY_REQUESTS = 429;
const PASSING_FAULTS = [500, 502, 503, 504];
const FIRST_PAUSE_MS = 50;
const MAX_SHED_RETRIES = 10;
// An aggregated API can be down for good.
const MAX_FAULT_RETRIES = 3;

/**
 * Without a file it looks where kubectl does, then for a pod's service account.
 * A request that the server sheds is sent again, for a few times as long as it may stay silent.
 */
export function connect(
  kubeconfig: string | undefined,
  defaultSilenceMs: number,
  contextName?: string,
  overrides?: Overrides,
): Api {
  const context = loadContext(kubeconfig, contextName, overrides);
  const credentials = credentialsOf(context);
  const server = context.server.origin + context.server.pathname.replace(/\/$/, '');

  const send = async (path: string, call: Call): Promise<IncomingMessage> => {
    const { method = 'GET', query = {}, body, partial, signal, silenceMs = defaultSilenceMs } = call;
    const url = new URL(server + path);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, value);
    const headers = {
      accept: partial
        ? `application/json;as=${partial};g=meta.k8s.io;v=v1,application/json`
        : (call.accept ?? 'application/json'),
      'content-type': call.contentType ?? 'application/json',
      'user-agent': 'fieldgate',
    };
    const options = await credentials.sign({ method, headers, signal, timeout: silenceMs });
    const request = (url.protocol === 'http:' ? httpRequest : httpsRequest)(url, options);
    request.on('timeout', () =>
      request.socket?.destroy(new ApiError('the API server did not answer in time')),
    );
    request.on('error', () => undefined).end(body && JSON.stringify(body));
    try {
      return ((await once(request, 'response')) as [IncomingMessage])[0];
    } catch (error) {
      // The server closed the connection just as it was taken up again.
      if (request.reusedSocket && method === 'GET' && stringAt(error, 'code') === 'ECONNRESET')
        return send(path, call);
      throw error;
    }
  };

  const open = async (path: string, call: Call): Promise<IncomingMessage> => {
    const deadline = performance.now() + 2.5 * defaultSilenceMs;
    for (let retries = 0; ; retries++) {
      const response = await send(path, call);
      const status = response.statusCode ?? 0;
      if (call.onWarning) for (const warning of warningsOf(response)) call.onWarning(warning);
      if (status < 300) return response;
      if (status === 401) credentials.forget();
      const answer = parseJson(await text(response));
      const pause = pauseBeforeRetry(response, call, retries);
      if (performance.now() + pause > deadline) {
        const message = `the API server answered ${status} ${response.statusMessage ?? ''}`;
        throw new ApiError(message.trim(), status, answer);
      }
      await sleep(pause, undefined, { signal: call.signal });
    }
  };

  const call: Api['call'] = (path, options = {}) =>
    open(path, options).then(text).then(parseAnswer).catch(explain);
  return {
    cluster: `${context.name} (${server})`,
    namespace: context.namespace,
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
    async *lines(path, options) {
      const response = await open(path, { accept: 'text/plain', ...options }).catch(explain);
      yield* readLines(response, createInterface({ input: response }));
    },
    stream: async (path, quietMs, options) => readEvents(await open(path, options).catch(explain), quietMs),
  };
}

/** A header reads `299 - "text"`, in UTF-8. A proxy may have joined several with commas. */
function warningsOf({ headers }: IncomingMessage): string[] {
  const joined = Buffer.from(headers.warning ?? '', 'latin1').toString();
  return [...joined.matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g)].map(([, quoted = '']) =>
    quoted.replace(/\\(.)/g, '$1'),
  );
}

/** Infinite where it is no use. A write that met a fault may have been carried out, but not one that was shed. */
function pauseBeforeRetry({ statusCode = 0, headers }: IncomingMessage, call: Call, retries: number): number {
  const isRead = (call.method ?? 'GET') === 'GET';
  const faultRetries = isRead && PASSING_FAULTS.includes(statusCode) ? MAX_FAULT_RETRIES : 0;
  if (retries >= (statusCode === TOO_MANY_REQUESTS ? MAX_SHED_RETRIES : faultRetries)) return Infinity;
  return Math.max(Number(headers['retry-after']) * 1000 || 0, FIRST_PAUSE_MS * 2 ** Math.min(retries, 4));
}

async function* readLines(response: IncomingMessage, lines: Interface): AsyncGenerator<string> {
  try {
    yield* lines;
  } catch (error) {
    explain(error);
  } finally {
    response.destroy();
  }
}

async function* readEvents(response: IncomingMessage, quietMs: number): AsyncGenerator<Json> {
  const lines = createInterface({ input: response });
  // From here on, silence is no failure.
  response.setTimeout(0);
  const quiet = setTimeout(() => lines.close(), quietMs).unref();
  try {
    for await (const line of readLines(response, lines)) {
      quiet.refresh();
      yield parseAnswer(line);
    }
  } finally {
    clearTimeout(quiet);
  }
}

function parseAnswer(answer: string): Json {
  const json = parseJson(answer);
  if (json === undefined) throw new ApiError('the API server did not answer with JSON');
  return json;
}

function explain(error: unknown): never {
  if (error instanceof ApiError) throw error;
  if (error instanceof UnavailableError) throw new ApiError(error.message);
  throw new ApiError(
    `the API server cannot be reached: ${stringAt(error, 'code') ?? 'check the credentials in the kubeconfig'}`,
  );
}
