import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { request, type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { parseJson, type Json } from '../../src/manifest/json.js';

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
  json: Json;
}

/** One request to a server on loopback. A body that is not a string is sent as JSON. */
export async function send(url: string, options: RequestOptions, body?: unknown): Promise<Answer> {
  const headers = { 'content-type': 'application/json', ...(options.headers as Record<string, string>) };
  const outgoing = request(url, { method: body === undefined ? 'GET' : 'POST', ...options, headers });
  outgoing.end(typeof body === 'string' || body === undefined ? body : JSON.stringify(body));
  const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
  // A server that refuses a large body closes the connection while it is still being written.
  outgoing.on('error', () => undefined);
  const answer = await text(response);
  return {
    status: response.statusCode ?? 0,
    headers: response.headers,
    text: answer,
    json: parseJson(answer) ?? null,
  };
}
