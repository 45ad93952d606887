# One image for `serve`, `worker`, `migrate` and the other commands. It has not been built on a
# Docker engine.
FROM node:24.16.0-bookworm-slim AS node

FROM python:3.11.14-slim-bookworm AS base

FROM base AS build
# The wheel's build hook compiles the canvas with these.
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
WORKDIR /source
COPY constraints.txt .
RUN python -m venv /opt/tracewalk \
    && /opt/tracewalk/bin/pip install --no-cache-dir --constraint constraints.txt pip
COPY . .
RUN /opt/tracewalk/bin/pip install --no-cache-dir \
    --constraint constraints.txt --build-constraint constraints.txt .

FROM base
# A volume that is mounted on the home folder takes its owner and its mode.
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/tracewalk tracewalk \
    && install -d -m 700 -o tracewalk -g tracewalk /var/lib/tracewalk
COPY --from=build /opt/tracewalk /opt/tracewalk
ENV PATH=/opt/tracewalk/bin:$PATH
USER 10001
WORKDIR /var/lib/tracewalk
EXPOSE 8080
ENTRYPOINT ["tracewalk"]
CMD ["serve", "--host", "0.0.0.0"]
