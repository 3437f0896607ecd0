ARG BASE_IMAGE=docker.io/library/node:26-trixie-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY tools/build.ts tools/
COPY src src
RUN npm run build

FROM ${BASE_IMAGE}
ENV NODE_ENV=production
WORKDIR /app
COPY --from=build /app/dist dist
# A number, so that the kubelet can tell that it is not root. Any other user works too: nothing is written.
USER 65532:65532
ENV NODE_DISABLE_COMPILE_CACHE=1
EXPOSE 10250
# glibc keeps smaller blocks once they are free. A request arrives in blocks of 16 KiB, and left to itself glibc raises
# this to the size of an unpacked record.
ENV MALLOC_MMAP_THRESHOLD_=16384
# Without these settings the process grows far larger under load, and V8's own threads crowd out the workers.
ENV MALLOC_ARENA_MAX=2
ENTRYPOINT ["node", "--max-semi-space-size=4", "--heap-growing-percent=20", "--no-parallel-scavenge", "--v8-pool-size=1", "--no-maglev", "--no-large-page-pool", "/app/dist/main.js"]
CMD ["serve", "--host=0.0.0.0"]
