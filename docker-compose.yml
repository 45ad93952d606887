# Tracewalk on one machine, published on loopback only. Needs Compose 2.24 or later.
# docs/deploy.md has the steps of the first start.
#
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

x-http-probe: &http-probe
  interval: 10s
  timeout: 5s
  retries: 3
  start_period: 60s

x-fetch: &fetch import sys, urllib.request; urllib.request.urlopen(sys.argv[1])

x-database: &database postgresql://tracewalk:${POSTGRES_PASSWORD:?}@postgres/tracewalk

x-image: &image
  build: .
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-settings: &settings
  TRACEWALK_DATABASE_URL: *database
  TRACEWALK_TEMPORAL_ADDRESS: temporal:7233
  TRACEWALK_ADAPTERS: /etc/tracewalk/adapters.yaml
  TRACEWALK_PUBLIC_URL: ${TRACEWALK_PUBLIC_URL:-http://127.0.0.1:8080}
  TRACEWALK_ENCRYPTION_KEYS: ${TRACEWALK_ENCRYPTION_KEYS:-}
  TRACEWALK_LOG_FORMAT: ${TRACEWALK_LOG_FORMAT:-json}
  TRACEWALK_DRAIN_SECONDS: ${TRACEWALK_DRAIN_SECONDS:-65}

x-config: &config
  {type: bind, source: ./config, target: /etc/tracewalk, read_only: true, bind: {create_host_path: false}}

x-process: &process
  <<: *image
  restart: unless-stopped
  # Other settings, and the secrets that adapters and webhooks name.
  env_file: [{path: .env, required: false}]
  # The drain, and before it the few seconds in which the API gives its last answers.
  stop_grace_period: ${STOP_SECONDS:-90}s
  depends_on:
    migrate: {condition: service_completed_successfully}
    temporal-namespace: {condition: service_completed_successfully}

services:
  api:
    <<: *process
    environment:
      <<: *settings
      TRACEWALK_AUDIT_KEY: /var/lib/tracewalk/audit-key.pem
      TRACEWALK_TEMPORAL_UI_URL: ${TRACEWALK_TEMPORAL_UI_URL:-http://127.0.0.1:8233}
    volumes: [*config, "audit-key:/var/lib/tracewalk"]
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      <<: *http-probe
      test: [CMD, python, -c, *fetch, "http://127.0.0.1:8080/readyz"]

  worker:
    <<: *process
    command: [worker]
    deploy: {replicas: "${WORKERS:-2}"}
    environment:
      <<: *settings
      TRACEWALK_METRICS_HOST: 0.0.0.0
      TRACEWALK_METRICS_PORT: 9464
    volumes: [*config]
    healthcheck:
      <<: *http-probe
      test: [CMD, python, -c, *fetch, "http://127.0.0.1:9464/metrics"]

  migrate:
    <<: *image
    command: [migrate]
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      TRACEWALK_DATABASE_URL: *database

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
            --name PendingApprovals --type Int \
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
      # Given a client of its own, the UI signs people in, and has the API decode payloads for them.
      TEMPORAL_AUTH_ENABLED: ${TEMPORAL_UI_CLIENT_ID:+true}
      TEMPORAL_AUTH_PROVIDER_URL: ${TRACEWALK_OIDC_ISSUER:-}
      TEMPORAL_AUTH_CLIENT_ID: ${TEMPORAL_UI_CLIENT_ID:-}
      TEMPORAL_AUTH_CLIENT_SECRET: ${TEMPORAL_UI_CLIENT_SECRET:-}
      TEMPORAL_AUTH_CALLBACK_URL: ${TRACEWALK_TEMPORAL_UI_URL:-http://127.0.0.1:8233}/auth/sso/callback
      TEMPORAL_AUTH_SCOPES: openid,profile,email
      TEMPORAL_CODEC_ENDPOINT: ${TEMPORAL_UI_CLIENT_ID:+${TRACEWALK_PUBLIC_URL:?set it to an https URL}/v1/codec}
      TEMPORAL_CODEC_PASS_ACCESS_TOKEN: "true"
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
      history.maximumBufferedEventsBatch: [{value: 2000}]
      system.enableActivityEagerExecution: [{value: true}]
      system.enableEagerWorkflowStart: [{value: true}]
      frontend.enableServerVersionCheck: [{value: false}]

volumes:
  audit-key:
  postgres:
