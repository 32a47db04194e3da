# The default image: sh, git, python3 with venv, and node. Sandboxes run it as nobody, on a read-only root.
# With no registry, BASE is a Debian root filesystem that already has the packages, and node comes from the host.
ARG BASE=docker.io/library/node:22-bookworm-slim
FROM ${BASE}

RUN if ! command -v git || ! command -v python3; then \
      apt-get update \
      && apt-get install -y --no-install-recommends ca-certificates git procps python3 python3-venv \
      && rm -rf /var/lib/apt/lists/*; \
    fi
