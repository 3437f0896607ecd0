// A Fastify route that parses the body and allows it. Arguments: port, certificate file, key file.
import { readFileSync } from 'node:fs';
import Fastify from 'fastify';

const [port, certFile = '', keyFile = ''] = process.argv.slice(2);

await Fastify({ https: { cert: readFileSync(certFile), key: readFileSync(keyFile) } })
  .post<{ Body: { request: { uid: string } } }>('/', ({ body }) => ({
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    response: { uid: body.request.uid, allowed: true },
  }))
  .listen({ host: '127.0.0.1', port: Number(port) });
