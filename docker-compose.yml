# A whole fleet on one machine. docs/compose.md is its manual.
name: gatewalk

x-password: &password ${POSTGRES_PASSWORD:?Choose one, as with openssl rand -hex 24}

x-probe: &probe
  interval: 10s
  timeout: 8s
  retries: 6
  start_period: 1m

x-fleet: &fleet
  TEMPORAL_ADDRESS: temporal:7233
  TEMPORAL_NAMESPACE: gatewalk
  GATEWALK_REMOTE: ${GATEWALK_REMOTE:?Name the git remote that runs travel through}

x-gatewalk: &gatewalk
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    namespace: { condition: service_completed_successfully }

services:
  postgres:
    image: postgres:16.11-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *password
    networks: [database]
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      <<: *probe
      # Over TCP, because the server that first sets up the files answers on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]

  schema:
    image: temporalio/admin-tools:1.31.0
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      SQL_PASSWORD: *password
    networks: [database]
    entrypoint:
      - /bin/sh
      - -ec
      - |
        prepare() {
          sql="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u temporal --db $$1"
          $$sql create
          $$sql setup-schema -v 0.0
          $$sql update-schema -d "/etc/temporal/schema/postgresql/v12/$$2/versioned"
        }
        prepare temporal temporal
        prepare temporal_visibility visibility

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    depends_on:
      schema: { condition: service_completed_successfully }
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      # It has two networks, and its own parts are all in this container.
      TEMPORAL_BROADCAST_ADDRESS: 127.0.0.1
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yaml
    configs: [{ source: dynamic, target: /etc/temporal/dynamic.yaml }]
    networks: [default, database]
    ports: ['127.0.0.1:7233:7233']
    healthcheck:
      <<: *probe
      test: [CMD, nc, -z, 127.0.0.1, '7233']

  namespace:
    image: temporalio/admin-tools:1.31.0
    restart: on-failure:10
    depends_on:
      temporal: { condition: service_healthy }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    entrypoint:
      - /bin/sh
      - -ec
      - |
        temporal operator namespace describe --namespace gatewalk ||
          temporal operator namespace create --namespace gatewalk --retention 3650d
        until temporal workflow count --namespace gatewalk; do sleep 2; done

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    depends_on:
      temporal: { condition: service_healthy }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: gatewalk
    ports: ['127.0.0.1:8233:8080']
    healthcheck:
      <<: *probe
      test: [CMD, nc, -z, 127.0.0.1, '8080']

  page:
    <<: *gatewalk
    command: [ui, --host, 0.0.0.0, --port, '4283']
    # The link that it prints has this name in it.
    hostname: localhost
    environment:
      <<: *fleet
      GATEWALK_TEMPORAL_UI: http://localhost:8233
    volumes: ['page:/home/node/.gatewalk']
    ports: ['127.0.0.1:4283:4283']
    healthcheck:
      <<: *probe
      test: [CMD, curl, --fail, --silent, 'http://127.0.0.1:4283/']

  worker:
    <<: *gatewalk
    command: [worker, --slots, '${GATEWALK_SLOTS:-4}', --health, '127.0.0.1:8080', --metrics, '0.0.0.0:9464']
    environment: *fleet
    env_file: [{ path: workers.env, required: false }]
    # It has no name, so that each worker of `--scale` gets its own.
    volumes: [/home/node/.gatewalk]
    stop_grace_period: 61m
    healthcheck:
      <<: *probe
      test: [CMD, curl, --fail, --silent, 'http://127.0.0.1:8080/']

configs:
  dynamic:
    content: |
      system.forceSearchAttributesCacheRefreshOnRead: [{ value: true }]

networks:
  database: { internal: true }

volumes:
  postgres:
  page:
