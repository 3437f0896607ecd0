ARG BASE_IMAGE=docker.io/library/node:24-bookworm-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY tools/build.ts tools/
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM ${BASE_IMAGE}
# Node 24 would grow its young heap by 80 MiB under load, for no gain in speed.
ENV NODE_ENV=production NODE_OPTIONS=--max-semi-space-size=16
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
# A number, so that the kubelet can tell that it is not root. Any other user works too: nothing is written.
USER 65532:65532
EXPOSE 10250
ENTRYPOINT ["node", "/app/dist/main.js"]
CMD ["serve", "--host=0.0.0.0"]
