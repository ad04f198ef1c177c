# A worker, or the web page, of a fleet. docs/compose.md says how to add your projects' tools.
FROM node:24.11.1-bookworm-slim AS base

FROM base AS build
WORKDIR /source
COPY . .
RUN npm ci && npm pack --ignore-scripts && mv gatewalk-*.tgz gatewalk.tgz

FROM base
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates curl git openssh-client procps \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/gatewalk.tgz /tmp/
RUN npm install --global /tmp/gatewalk.tgz @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 \
  && npm cache clean --force \
  && rm /tmp/gatewalk.tgz
USER node
WORKDIR /home/node
# Made here, so that a volume mounted on it belongs to this user.
RUN mkdir --mode=700 .gatewalk
ENV DISABLE_AUTOUPDATER=1
ENTRYPOINT ["gatewalk"]
CMD ["worker"]
