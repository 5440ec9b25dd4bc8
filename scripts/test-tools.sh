# shellcheck shell=bash
# Sourced by ./run-tests: finds, installs and builds the programs that the tests drive.
# shellcheck source=scripts/jdk.sh
[[ -v cache ]] || source scripts/jdk.sh

readonly debian_packages=(
  shellcheck gcc libc6-dev libiscsi-dev libiscsi-bin qemu-utils qemu-block-extra tgt fio
  qemu-system-x86 mmdebstrap cpio e2fsprogs xfsprogs systemd openssh-client openssl perl iproute2 iptables util-linux procps
  skopeo docker-registry libfaketime libisal2 chromium chromium-driver rsync
)
readonly kubernetes_version=1.34.3
readonly kubernetes_packages=(kubernetes-{server,node,client}"=$kubernetes_version" "kubernetes-helm=4.2.0" "etcd=3.4.16")
readonly node_package=nodejs=22
readonly minio_package=minio-server=2025.01.20.14.49.07

missing_programs() {
  local program missing=()
  for program; do have "$program" || missing+=("$program"); done
  echo "${missing[*]}"
}

missing_for_kubernetes() {
  missing_programs kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy kubectl helm etcd openssl
}

missing_for_libiscsi() {
  local missing
  missing=$(missing_programs gcc iscsi-test-cu iscsi-inq qemu-img)
  if [[ -n $missing ]]; then
    echo "$missing"
  elif ! gcc -E -x c -include iscsi/iscsi.h /dev/null >/dev/null 2>&1; then
    echo "libiscsi's headers"
  elif [[ $(qemu-img --help) != *iscsi* ]]; then
    echo "qemu's iSCSI driver"
  fi
}

install_debian_packages() {
  local package missing=()
  if ((EUID != 0)) || ! have apt-get; then return; fi
  for package in "${debian_packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  if ! { apt-get -qq update &&
    DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends install "${missing[@]}"; } >/dev/null; then
    say "apt-get failed"
  fi
}

# Takes a name and packages. Needs no root. Without micromamba, the programs on PATH serve.
install_from_conda() {
  local prefix
  prefix=$cache/$1-$(short_hash <<<"${*:2}")
  if [[ ! -f $prefix/complete ]] && have micromamba; then
    say "fetching ${*:2} into $prefix"
    rm -rf "$prefix"
    micromamba create -q -y -p "$prefix" -c conda-forge "${@:2}" >&2 && touch "$prefix/complete"
  fi
  [[ ! -f $prefix/complete ]] || export PATH=$prefix/bin:$PATH
}

install_kubernetes() { install_from_conda kubernetes "${kubernetes_packages[@]}"; }

install_minio() { install_from_conda minio "$minio_package"; }

# Only the page's linters need Node.
install_node() { have npm || install_from_conda node "$node_package"; }

# Debian's packages are only unpacked, since installing them would start a service. conda-forge's has no promtool.
install_prometheus() {
  local prefix=$cache/prometheus package packages=(prometheus)
  if [[ ! -f $prefix/complete && -n $(missing_programs prometheus promtool) ]] && have apt-get; then
    say "unpacking Prometheus into $prefix"
    rm -rf "$prefix"
    mkdir -p "$prefix"
    apt-cache show prometheus >/dev/null 2>&1 || apt-get -qq update || true
    # From Debian 13 on, promtool has a package of its own.
    if apt-cache show promtool >/dev/null 2>&1; then packages+=(promtool); fi
    (cd "$prefix" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "${packages[@]}") >&2 || return 0
    for package in "$prefix"/*.deb; do
      dpkg-deb -x "$package" "$prefix" || return 0
      rm "$package"
    done
    ln -s usr/bin "$prefix/bin"
    touch "$prefix/complete"
  fi
  [[ ! -f $prefix/complete ]] || export PATH=$prefix/bin:$PATH
}

# Exports STOWAGE_GUEST_IMAGE, unless the caller has.
provide_guest_image() {
  [[ -z ${STOWAGE_GUEST_IMAGE:-} ]] || return 0
  local image
  image=$cache/guest-$(short_hash <e2e/tools/guest-image)
  if [[ ! -f $image/complete ]]; then
    [[ $EUID == 0 && $(uname -m) == x86_64 ]] && have mmdebstrap || return 1
    say "building the guest's image in $image"
    if ! e2e/tools/guest-image "$image" >"$image.log" 2>&1; then
      tail -n 20 "$image.log" >&2
      return 1
    fi
    touch "$image/complete"
  fi
  export STOWAGE_GUEST_IMAGE=$image
}

short_hash() { sha256sum | cut -c1-12; }
