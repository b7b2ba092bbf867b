# From the repository's root, with ISODOP_API_KEYS set:
#   docker compose -f docker/compose.yaml up -d         on the machine's GPUs
#   docker compose -f docker/compose.yaml up -d cpu     without a GPU
name: isodop

x-service: &service
  environment:
    ISODOP_API_KEYS: ${ISODOP_API_KEYS:?set it to a key, such as the output of openssl rand -hex 24}
    ISODOP_ADMIN_KEYS: ${ISODOP_ADMIN_KEYS:-}
    ISODOP_WORKERS: ${ISODOP_WORKERS:-1}
  ports:
    - ${ISODOP_PUBLISH:-8000}:8000
  volumes:
    - data:/data
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 30s # replies under way get 25
  logging: # a line a request would fill the disk in the end
    driver: local

services:
  cuda:
    <<: *service
    image: isodop:cuda
    pull_policy: build
    build: {context: .., dockerfile: docker/Dockerfile, target: cuda}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}

  cpu:
    <<: *service
    image: isodop:cpu
    pull_policy: build
    build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
    profiles: [cpu]

volumes:
  data:
