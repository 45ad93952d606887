# PostgreSQL, Temporal and its UI, published on loopback only. Needs Compose 2.23.1 or later.
#
#   POSTGRES_PASSWORD=... docker compose up --detach
#
# The database keeps the password of its first start, so give the same one every time.
# This file has been checked with `docker compose config`, but not run on a Docker engine.
name: tracewalk

x-password: &password ${POSTGRES_PASSWORD:?choose a password of letters and digits}

x-job: &job
  image: temporalio/admin-tools:1.31.0
  entrypoint: [/bin/sh, -euc]
  restart: on-failure:10

x-probe: &probe
  interval: 3s
  timeout: 3s
  retries: 40

services:
  postgres:
    image: postgres:17.6
    restart: unless-stopped
    # Temporal's four services alone may open 120 connections.
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: tracewalk
      POSTGRES_PASSWORD: *password
      POSTGRES_DB: tracewalk
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *probe
      # Over TCP, since the image's first, temporary server answers on the Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tracewalk]

  # Creates Temporal's two databases, or brings their tables up to date.
  temporal-schema:
    <<: *job
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      SQL_PASSWORD: *password
    command:
      - |
        migrate() {
          tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u tracewalk --db $$1"
          $$tool create
          $$tool setup-schema -v 0.0
          $$tool update-schema -d "/etc/temporal/schema/postgresql/v12/$$2/versioned"
        }
        migrate temporal temporal
        migrate temporal_visibility visibility

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    depends_on:
      temporal-schema: {condition: service_completed_successfully}
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: tracewalk
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/config/dynamicconfig/tuning.yaml
      GOGC: 400
    configs:
      - {source: temporal-tuning, target: /etc/temporal/config/dynamicconfig/tuning.yaml}
    ports: ["127.0.0.1:7233:7233"]
    healthcheck:
      <<: *probe
      test: [CMD, nc, -z, 127.0.0.1, "7233"]

  # Creates the namespace and the search attributes without which no run can start.
  temporal-namespace:
    <<: *job
    depends_on:
      temporal: {condition: service_healthy}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    command:
      - |
        prepare() {
          temporal operator namespace describe --namespace default >/dev/null ||
            temporal operator namespace create --namespace default --retention 72h || return
          temporal operator search-attribute create --namespace default \
            --name FlowName --type Keyword \
            --name FlowVersion --type Int \
            --name BusinessKey --type Keyword \
            --name FailedNode --type Keyword \
            --name ErrorCode --type Keyword
        }
        # The port opens before the server is ready, and a new namespace takes seconds to appear.
        for _ in $$(seq 60); do
          prepare && exit
          sleep 2
        done
        exit 1

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    depends_on:
      temporal-namespace: {condition: service_completed_successfully}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NOTIFY_ON_NEW_VERSION: "false"
    ports: ["127.0.0.1:8233:8080"]
    healthcheck:
      <<: *probe
      test: [CMD, nc, -z, 127.0.0.1, "8080"]

configs:
  # tracewalk/dev/temporal_tuning.py says what each of these is for.
  temporal-tuning:
    content: |
      history.transferProcessorMaxPollRPS: [{value: 1000}]
      history.timerProcessorMaxTimeShift: [{value: 50ms}]
      history.timerProcessorMaxPollRPS: [{value: 1000}]
      system.enableActivityEagerExecution: [{value: true}]
      system.enableEagerWorkflowStart: [{value: true}]
      frontend.enableServerVersionCheck: [{value: false}]

volumes:
  postgres:
