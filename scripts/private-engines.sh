#!/bin/sh
# Starts or stops a Docker and a Podman daemon that keep all their state in one folder and leave the host's network
# alone. As root:
#   eval "$(sh scripts/private-engines.sh start DIR)"
#   sh scripts/private-engines.sh stop DIR
set -eu
action=$1
dir=$2

await() {
  for _ in $(seq 300); do
    if curl -sf --unix-socket "$1" http://localhost/_ping >/dev/null; then return; fi
    sleep 0.2
  done
  cat "$2" >&2
  exit 1
}

if [ "$action" = start ]; then
  mkdir -p "$dir/docker" "$dir/podman"
  # Podman's monitor leaves a file in its working folder when a container runs out of memory.
  cd "$dir"
  printf '#!/bin/sh\nexec runsc --host-uds=open --network=none "$@"\n' >"$dir/runsc"
  chmod +x "$dir/runsc"
  setsid dockerd -H "unix://$dir/docker.sock" --data-root "$dir/docker/data" --exec-root "$dir/docker/exec" \
    --pidfile "$dir/docker.pid" --add-runtime "runsc=$dir/runsc" \
    --bridge=none --iptables=false --ip-forward=false --ip-masq=false \
    >"$dir/docker.log" 2>&1 </dev/null &
  # crun refuses hybrid cgroups.
  env -u CONTAINER_HOST setsid podman --root "$dir/podman/root" --runroot "$dir/podman/run" --tmpdir "$dir/podman/tmp" \
    --cgroup-manager cgroupfs --events-backend file --runtime runc system service --time 0 "unix://$dir/podman.sock" \
    >"$dir/podman.log" 2>&1 </dev/null &
  echo $! >"$dir/podman.pid"
  await "$dir/docker.sock" "$dir/docker.log"
  await "$dir/podman.sock" "$dir/podman.log"
  echo "export DOCKER_HOST='unix://$dir/docker.sock' CONTAINER_HOST='unix://$dir/podman.sock'"
else
  for pid in $(cat "$dir/docker.pid" 2>/dev/null) $(cat "$dir/podman.pid" 2>/dev/null); do
    kill "$pid" 2>/dev/null || continue
    for _ in $(seq 150); do
      [ -e "/proc/$pid/exe" ] || break
      sleep 0.2
    done
  done
  findmnt -rn -o TARGET | grep "^$dir/" | sort -r | xargs -r umount
  rm -rf "$dir"
fi
