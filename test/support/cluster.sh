#!/usr/bin/env bash
# A real, throw-away, single-node Kubernetes cluster for tests. No Docker, no registry.
#
#   cluster.sh install   unpack the programs and build two images into $LAB_TOOLS
#   cluster.sh up        start the cluster (no-op if it is running), then print `env`
#   cluster.sh env       print shell exports: VERDICT_TEST_*, LAB_*
#   cluster.sh down      stop it and delete its state (no-op if it is not running)
#   cluster.sh dns       start CoreDNS, or put it back as it was, and wait for it (`up` does this)
#   cluster.sh restart-api   kill the API server, and wait until a new one is ready
#
#   eval "$(cluster.sh up)"; npm test; cluster.sh down
#
#   LAB_TOOLS   where the programs go (default: ~/.cache/k8s-lab)
#   LAB_STATE   this cluster's state; keep the path short (default for `up`: mktemp -d)
#
# Needs: root, Debian's apt, micromamba, node, openssl, iproute2, procps, util-linux.
#
# The whole node (etcd, control plane, kubelet, kube-proxy, containerd, pods) lives in its
# own network, mount, PID, UTS and IPC namespaces:
#   - Network: only lo and the pod bridge, so no packet can leave. The API server is
#     reached by 127.0.0.1:<free port> -> unix socket -> the namespace's loopback.
#   - Processes and mounts: when the namespace's PID 1 ends, the kernel ends every process
#     and drops every mount in it. That is all `down` has to do.
#   - Cgroups and host-wide sysctls are read-only inside. Pods stay in the caller's cgroup.
#     The price: requests and quotas work, but limits are NOT enforced (no OOMKilled).
# CoreDNS is the cluster's DNS. Traefik is installed for tests to run in a pod (traffic.ts).
# There is no storage provisioner or load balancer.
set -euo pipefail

SELF=$(readlink -f "${BASH_SOURCE[0]}")
TOOLS=$(realpath -m "${LAB_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/k8s-lab}")
STATE=${LAB_STATE:+$(realpath -m "$LAB_STATE")}

K8S_VERSION=1.34.3 HELM4_VERSION=4.2.0 HELM3_VERSION=3.19.0 COREDNS_VERSION=1.8.4 TRAEFIK_VERSION=3.7.1
DEBS=(etcd-server containerd runc containernetworking-plugins busybox-static nftables)
# These addresses exist only inside the cluster's network namespace.
NODE_NAME=lab NODE_IP=10.244.0.1 POD_CIDR=10.244.0.0/24 SVC_CIDR=10.96.0.0/24 API_SVC_IP=10.96.0.1 DNS_IP=10.96.0.10
PAUSE_IMAGE=localhost/pause:lab BUSYBOX_IMAGE=localhost/busybox:lab

log() { echo "cluster: $*" >&2; }
die() { log "$*"; exit 1; }

# wait_for SECONDS WHAT COMMAND...: poll COMMAND; give up early if the node has died.
wait_for() {
  local deadline=$((SECONDS + $1)) what=$2; shift 2
  until "$@" >/dev/null 2>&1; do
    [[ ! -e $STATE/failed ]] || die "node stopped while waiting for $what: $(<"$STATE/failed")"
    ((SECONDS < deadline)) || die "timed out waiting for $what"
    sleep 0.2
  done
}

# ---------------------------------------------------------------- install

# build_image NAME:TAG CMD_JSON LAYER_TAR OUT_TAR: a one-layer archive for `ctr images import`.
build_image() {
  local dir; dir=$(mktemp -d "$TOOLS/image.XXXXXX")
  cp "$3" "$dir/layer.tar"
  printf '{"architecture":"%s","os":"linux","config":{"Env":["PATH=/bin"],"Cmd":%s},"rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}' \
    "$(dpkg --print-architecture)" "$2" "$(sha256sum <"$3" | cut -d' ' -f1)" >"$dir/config.json"
  printf '[{"Config":"config.json","RepoTags":["%s"],"Layers":["layer.tar"]}]' "$1" >"$dir/manifest.json"
  tar -C "$dir" -cf "$4" manifest.json config.json layer.tar
  rm -r "$dir"
}

cmd_install() {
  local stamp="$K8S_VERSION $HELM4_VERSION $HELM3_VERSION $COREDNS_VERSION $TRAEFIK_VERSION ${DEBS[*]}" f
  if [[ -f $TOOLS/installed && $(<"$TOOLS/installed") == "$stamp" ]]; then
    log "already installed in $TOOLS"; return
  fi
  rm -rf "${TOOLS:?}"/{installed,bin,debs,debian,images,k8s,helm3,add-ons}
  mkdir -p "$TOOLS"/{bin,debs,debian,images}

  micromamba create -q -y -p "$TOOLS/k8s" -c conda-forge "kubernetes-server=$K8S_VERSION" \
    "kubernetes-client=$K8S_VERSION" "kubernetes-helm=$HELM4_VERSION" >&2
  micromamba create -q -y -p "$TOOLS/helm3" -c conda-forge "kubernetes-helm=$HELM3_VERSION" >&2
  micromamba create -q -y -p "$TOOLS/add-ons" -c conda-forge "coredns=$COREDNS_VERSION" "traefik=$TRAEFIK_VERSION" >&2

  # Debian's packages (and any library the host lacks) are unpacked, not installed: no
  # service is started, and nothing conflicts with a Docker already on the machine.
  apt-get update -qq >&2
  { printf '%s\n' "${DEBS[@]}"
    apt-get -s install --no-install-recommends "${DEBS[@]}" | awk '$1 == "Inst" && $2 ~ /^lib/ {print $2}'
  } | (cd "$TOOLS/debs" && xargs apt-get download -qq >&2)
  for f in "$TOOLS"/debs/*.deb; do dpkg-deb -x "$f" "$TOOLS/debian"; done
  rm -r "$TOOLS/debs"

  ln -s ../k8s/bin/kubectl "$TOOLS/bin/kubectl"
  ln -s ../k8s/bin/helm "$TOOLS/bin/helm4"
  ln -s ../helm3/bin/helm "$TOOLS/bin/helm3"
  for f in coredns traefik; do ln -s "../add-ons/bin/$f" "$TOOLS/bin/$f"; done

  local root=$TOOLS/images/rootfs
  mkdir -p "$root"/{bin,etc,tmp}; chmod 1777 "$root/tmp"
  cp "$(find "$TOOLS/debian" -type f -path '*/bin/busybox')" "$root/bin/busybox"
  for f in $("$root/bin/busybox" --list); do [[ $f == busybox ]] || ln -s busybox "$root/bin/$f"; done
  printf 'root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n' >"$root/etc/passwd"
  tar -C "$root" --sort=name --mtime=@0 --owner=0 --group=0 -cf "$root.tar" .
  build_image "$PAUSE_IMAGE" '["sleep","2147483647"]' "$root.tar" "$TOOLS/images/pause.tar"
  build_image "$BUSYBOX_IMAGE" '["sh"]' "$root.tar" "$TOOLS/images/busybox.tar"
  rm -r "$root" "$root.tar"

  echo "$stamp" >"$TOOLS/installed"
  log "installed in $TOOLS"
}

# ---------------------------------------------------------------- configuration

new_key() { openssl ecparam -name prime256v1 -genkey -noout -out "$STATE/pki/$1.key"; }

# new_cert NAME SUBJECT EXTENSIONS
new_cert() {
  local p=$STATE/pki
  new_key "$1"
  openssl req -new -key "$p/$1.key" -subj "$2" |
    openssl x509 -req -CA "$p/ca.crt" -CAkey "$p/ca.key" -days 30 -set_serial "0x$(openssl rand -hex 8)" \
      -extfile <(printf '%b\n' "$3") -out "$p/$1.crt" 2>/dev/null
}

# kubeconfig CERT_NAME PORT
kubeconfig() {
  cat <<YAML
apiVersion: v1
kind: Config
current-context: lab
contexts: [{name: lab, context: {cluster: lab, user: $1}}]
clusters:
- name: lab
  cluster:
    server: https://127.0.0.1:$2
    certificate-authority-data: $(base64 -w0 "$STATE/pki/ca.crt")
users:
- name: $1
  user:
    client-certificate-data: $(base64 -w0 "$STATE/pki/$1.crt")
    client-key-data: $(base64 -w0 "$STATE/pki/$1.key")
YAML
}

write_config() {
  local p=$STATE/pki e=$STATE/etc
  mkdir -p "$p" "$e"/{cni,bin} "$STATE"/{logs,var-lib,var-log}
  new_key ca
  openssl req -x509 -new -key "$p/ca.key" -subj /CN=lab-ca -days 30 -out "$p/ca.crt"
  new_cert server /CN=lab "extendedKeyUsage=serverAuth\nsubjectAltName=IP:127.0.0.1,IP:$NODE_IP,IP:$API_SVC_IP,DNS:kubernetes.default.svc"
  new_cert admin /O=system:masters/CN=admin extendedKeyUsage=clientAuth
  new_cert kubelet "/O=system:nodes/CN=system:node:$NODE_NAME" extendedKeyUsage=clientAuth
  new_key sa
  kubeconfig admin 6443 >"$e/admin.kubeconfig"
  kubeconfig kubelet 6443 >"$e/kubelet.kubeconfig"
  echo 'nameserver 127.0.0.1' >"$e/resolv.conf" # nothing listens: look-ups fail at once

  # --rootless makes runc carry on without a cgroup when cgroupfs is read-only.
  printf '#!/bin/sh\nexec "%s" --rootless=true "$@"\n' "$TOOLS/debian/usr/sbin/runc" >"$e/bin/runc"
  chmod +x "$e/bin/runc"

  cat >"$e/containerd.toml" <<TOML
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"] # would create /opt/containerd
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$PAUSE_IMAGE"
  disable_cgroup = true
  disable_apparmor = true
  restrict_oom_score_adj = true # a negative score needs CAP_SYS_RESOURCE
  [plugins."io.containerd.grpc.v1.cri".containerd]
    snapshotter = "overlayfs"
  [plugins."io.containerd.grpc.v1.cri".cni]
    bin_dir = "$TOOLS/debian/usr/lib/cni"
    conf_dir = "$e/cni"
TOML

  cat >"$e/cni/10-lab.conflist" <<JSON
{"cniVersion": "1.0.0", "name": "lab", "plugins": [{
  "type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "ranges": [[{"subnet": "$POD_CIDR", "gateway": "$NODE_IP"}]]}}]}
JSON

  cat >"$e/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {anonymous: {enabled: false}, x509: {clientCAFile: $p/ca.crt}}
tlsCertFile: $p/server.crt
tlsPrivateKeyFile: $p/server.key
resolvConf: $e/resolv.conf
clusterDNS: [$DNS_IP]
clusterDomain: cluster.local
volumePluginDir: /var/lib/kubelet/volume-plugins
# Create no cgroups.
cgroupsPerQOS: false
enforceNodeAllocatable: []
oomScoreAdj: 0
maxPods: 250
failSwapOn: false
failCgroupV1: false
makeIPTablesUtilChains: false
# A nearly full disk must neither evict pods nor collect images that cannot be pulled again.
evictionHard: {memory.available: 50Mi}
imageGCHighThresholdPercent: 100
YAML

  cat >"$e/kube-proxy.yaml" <<YAML
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
clientConnection: {kubeconfig: $e/admin.kubeconfig}
mode: nftables
clusterCIDR: $POD_CIDR
oomScoreAdj: 0
# Zero means "leave the kernel's value alone".
conntrack: {maxPerCore: 0, min: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s}
YAML

  # forward.cjs LISTEN TARGET: each is a loopback port or a unix socket. Prints the port taken.
  cat >"$e/forward.cjs" <<'JS'
const net = require('node:net');
const [from, to] = process.argv.slice(2).map((a) => (/^\d+$/.test(a) ? { host: '127.0.0.1', port: +a } : { path: a }));
const server = net.createServer({ noDelay: true }, (a) => {
  const b = net.connect({ ...to, noDelay: true });
  a.on('error', () => b.destroy()).pipe(b);
  b.on('error', () => a.destroy()).pipe(a);
});
server.listen(from, () => console.log(server.address().port ?? ''));
JS
}

# ---------------------------------------------------------------- the node (PID 1 of the namespaces)

# daemon NAME COMMAND...: run in the background, and leave a note if it ever exits.
daemon() {
  local name=$1; shift
  { while "$@" >>"$STATE/logs/$name.log" 2>&1 || true; rm "$STATE/$name.restart" 2>/dev/null; do :; done
    echo "$name exited" >>"$STATE/failed"; } &
}

cmd_node() {
  [[ $$ == 1 ]] || die "internal verb: use 'up'"
  trap 'echo "node set-up failed" >>"$STATE/failed"' EXIT
  local p=$STATE/pki e=$STATE/etc m

  # A real control plane and kubelet do not share their CPUs with the clients, so they go first where that is allowed.
  # With autogroups, only the group's nice value counts.
  renice -n -10 $$ || true
  echo -10 >/proc/self/autogroup || true

  # Mounts. unshare made them all private first, so none of this reaches the host.
  hostname "$NODE_NAME"
  for m in $(findmnt -rn -t cgroup,cgroup2 -o TARGET); do
    mount -o remount,bind,ro "$m" # "bind" matters: without it the host's view changes too
  done
  for m in /proc/sys/vm /proc/sys/kernel; do mount --bind -o ro "$m" "$m"; done
  # The kubelet insists on setting these for the whole machine: it gets plain files instead.
  for m in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_max{keys,bytes}; do
    cat "/proc/sys/$m" >"$e/sysctl.${m##*/}"
    mount --bind "$e/sysctl.${m##*/}" "/proc/sys/$m"
  done
  [[ ! -e /etc/resolv.conf ]] || mount --bind "$e/resolv.conf" /etc/resolv.conf
  mount -t tmpfs tmpfs /run
  mount --bind "$STATE/var-lib" /var/lib # kubelet, containerd and CNI hard-code paths in these
  mount --bind "$STATE/var-log" /var/log
  mount --make-rshared /

  # Network: the pod bridge carries the node's address. No default route, no link out.
  ip link set lo up
  ip link add cni0 address 02:00:00:00:00:01 type bridge
  ip addr add "$NODE_IP/${POD_CIDR#*/}" dev cni0
  ip link set cni0 up
  ip route add "$SVC_CIDR" dev cni0 # lets the API server reach webhooks by their ClusterIP
  # That route sends a pod's packet back out of the bridge, so the kernel would answer with ICMP redirects. They use up
  # the ICMP rate limit, and a Service without endpoints then times out where it should refuse.
  for m in conf/{all,cni0}/send_redirects icmp_ratelimit; do echo 0 >"/proc/sys/net/ipv4/$m"; done

  daemon forward "$LAB_NODE_BIN" "$e/forward.cjs" "$STATE/api.sock" 6443
  daemon containerd containerd --config "$e/containerd.toml"
  daemon etcd etcd --data-dir /run/etcd --logger zap \
    --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 \
    --listen-peer-urls http://127.0.0.1:2380 --initial-advertise-peer-urls http://127.0.0.1:2380 \
    --initial-cluster default=http://127.0.0.1:2380
  daemon kube-apiserver kube-apiserver --etcd-servers http://127.0.0.1:2379 \
    --advertise-address "$NODE_IP" --service-cluster-ip-range "$SVC_CIDR" \
    --tls-cert-file "$p/server.crt" --tls-private-key-file "$p/server.key" --client-ca-file "$p/ca.crt" \
    --authorization-mode Node,RBAC --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file "$p/sa.key" --service-account-signing-key-file "$p/sa.key" \
    --kubelet-client-certificate "$p/admin.crt" --kubelet-client-key "$p/admin.key" \
    --kubelet-certificate-authority "$p/ca.crt" --kubelet-preferred-address-types InternalIP

  wait_for 60 containerd test -S /run/containerd/containerd.sock
  for m in "$TOOLS"/images/*.tar; do ctr -n k8s.io images import "$m"; done
  wait_for 120 "the API server" kubectl --kubeconfig "$e/admin.kubeconfig" get --raw /readyz

  daemon kube-controller-manager kube-controller-manager --kubeconfig "$e/admin.kubeconfig" \
    --leader-elect=false --secure-port 0 --root-ca-file "$p/ca.crt" \
    --service-account-private-key-file "$p/sa.key" --flex-volume-plugin-dir /var/lib/kubelet/volume-plugins \
    --cluster-signing-cert-file "$p/ca.crt" --cluster-signing-key-file "$p/ca.key" \
    --kube-api-qps 100 --kube-api-burst 200
  daemon kube-scheduler kube-scheduler --kubeconfig "$e/admin.kubeconfig" --leader-elect=false --secure-port 0
  daemon kubelet kubelet --kubeconfig "$e/kubelet.kubeconfig" --config "$e/kubelet.yaml" --node-ip "$NODE_IP"
  wait_for 120 "the node to register" kubectl --kubeconfig "$e/admin.kubeconfig" get node "$NODE_NAME"
  daemon kube-proxy kube-proxy --config "$e/kube-proxy.yaml"
  wait_for 60 kube-proxy sh -c "nft list table ip kube-proxy | grep -q $API_SVC_IP"
  touch "$STATE/started"
  wait # bash, as PID 1, also reaps the orphans
}

# ---------------------------------------------------------------- up, env, down

# A pid is recorded with its start time, so that a recycled pid is never signalled.
start_time() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" {print $20}'; }
record() { echo "$2 $(start_time "$2")" >"$STATE/$1.pid"; }
# alive NAME: print the recorded pid if that very process is still running.
alive() {
  local pid started
  [[ -f $STATE/$1.pid ]] && read -r pid started <"$STATE/$1.pid" &&
    [[ -n $started && $(start_time "$pid") == "$started" ]] && echo "$pid"
}

kc() { "$TOOLS/bin/kubectl" --kubeconfig "$STATE/kubeconfig" --cache-dir "$STATE/cache" --request-timeout 5s "$@"; }

# Pods can be created and scheduled: node Ready, no start-up taint, default ServiceAccount there.
usable() {
  [[ $(kc get node "$NODE_NAME" -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status}{.spec.taints}') == True ]] &&
    kc -n default get serviceaccount/default configmap/kube-root-ca.crt
}

cmd_dns() {
  sed "s|__COREDNS__|$TOOLS/bin/coredns|; s|__DNS_IP__|$DNS_IP|" "${SELF%/*}/coredns.yaml" | kc apply --validate=false -f - >/dev/null
  wait_for 120 CoreDNS kc -n kube-system rollout status deployment/coredns --timeout 4s
}

cmd_up() {
  [[ $EUID == 0 ]] || die "must run as root"
  [[ -f $TOOLS/installed ]] || die "nothing installed in $TOOLS: run 'install' first"
  STATE=${STATE:-$(mktemp -d -t k8s-lab.XXXXXX)}
  ((${#STATE} < 90)) || die "LAB_STATE is too long to hold a unix socket"
  case $STATE/:$TOOLS/ in /run/* | /var/lib/* | /var/log/* | *:/run/* | *:/var/lib/* | *:/var/log/*)
    die "LAB_STATE and LAB_TOOLS cannot be under /run, /var/lib or /var/log" ;;
  esac
  if alive node >/dev/null && alive forward >/dev/null && [[ -e $STATE/started && ! -e $STATE/failed ]]; then
    log "already up"; cmd_env; return
  fi
  [[ ! -e $STATE/.k8s-lab ]] || cmd_down # what an interrupted run left
  mkdir -p "$STATE"
  [[ -z $(ls -A "$STATE") ]] || die "$STATE is not empty, and 'down' would delete it"
  chmod 700 "$STATE"; touch "$STATE/.k8s-lab"
  trap 'tail -n 4 "$STATE"/logs/*.log | cut -c 1-300 >&2; stop; log "up failed; logs kept in $STATE/logs"' EXIT
  write_config

  # env -i: the daemons inherit no proxy setting, credential or KUBECONFIG.
  # GOGC: the tests are short of CPU, not of memory.
  local node_bin deb=$TOOLS/debian arch; node_bin=$(node -p process.execPath); arch=$(uname -m)-linux-gnu
  env -i GOGC=400 HOME="$STATE" LAB_STATE="$STATE" LAB_TOOLS="$TOOLS" LAB_NODE_BIN="$node_bin" \
    PATH="$STATE/etc/bin:$TOOLS/k8s/bin:$deb/usr/bin:$deb/usr/sbin:/usr/sbin:/usr/bin:/sbin:/bin" \
    LD_LIBRARY_PATH="$deb/usr/lib/$arch:$deb/lib/$arch" \
    setsid unshare --net --mount --pid --uts --ipc --mount-proc --propagation private --kill-child \
    bash "$SELF" _node </dev/null >"$STATE/logs/node.log" 2>&1 &
  local unshare_pid=$!
  record unshare "$unshare_pid"
  wait_for 10 "the namespaces" pgrep -P "$unshare_pid"
  record node "$(pgrep -P "$unshare_pid")"

  setsid "$node_bin" "$STATE/etc/forward.cjs" 0 "$STATE/api.sock" </dev/null >"$STATE/port" 2>"$STATE/logs/forward-host.log" &
  record forward $!
  disown -a
  wait_for 20 "the forwarder" test -s "$STATE/port"
  (umask 077; kubeconfig admin "$(<"$STATE/port")" >"$STATE/kubeconfig")

  wait_for 240 "the node's daemons" test -e "$STATE/started"
  wait_for 120 "the node to be Ready" usable
  cmd_dns
  trap - EXIT
  log "up in ${SECONDS}s"
  cmd_env
}

cmd_env() {
  [[ -n $STATE ]] && alive node >/dev/null || die "no cluster is running (is LAB_STATE set?)"
  printf 'export %s=%q\n' LAB_STATE "$STATE" LAB_TOOLS "$TOOLS" \
    VERDICT_TEST_KUBECONFIG "$STATE/kubeconfig" VERDICT_TEST_TOOLS "$TOOLS/bin"
}

# End the three recorded processes. The namespace's PID 1 finishes exiting only after
# everything in it has, so once it is gone no pod, shim or mount is left.
stop() {
  local name pid deadline=$((SECONDS + 30))
  for name in forward node unshare; do
    pid=$(alive "$name") || continue
    kill -KILL "$pid" 2>/dev/null || true
    while alive "$name" >/dev/null; do
      ((SECONDS < deadline)) || die "$name (pid $pid) did not exit"
      sleep 0.05
    done
  done
}

cmd_down() {
  [[ -n $STATE ]] || die "set LAB_STATE to the cluster's state directory"
  [[ -e $STATE/.k8s-lab ]] || { log "no cluster in $STATE"; return; }
  stop
  rm -rf --one-file-system "$STATE"
  log "down"
}

cmd_restart-api() {
  local node pid
  node=$(alive node) || die "no cluster is running (is LAB_STATE set?)"
  pid=$(pgrep -x kube-apiserver -P "$(pgrep -d, -P "$node")") || die "no API server"
  touch "$STATE/kube-apiserver.restart" # tells `daemon` to start it again
  kill -KILL "$pid"
  wait_for 10 "the API server to exit" test ! -e "$STATE/kube-apiserver.restart"
  wait_for 120 "the API server" kc get --raw /readyz
}

case ${1:-} in
  install | up | down | env | dns | restart-api) "cmd_$1" ;;
  _node) cmd_node ;;
  *) die "usage: ${0##*/} install | up | down | env | dns | restart-api" ;;
esac
