# Sourced by the other scripts. Each step does only what is still missing.
#
#   SLUICE_BUILD          the build folder (default: build)
#   SLUICE_SKIP_PACKAGES  set it to bring your own compilers and libraries

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m "${SLUICE_BUILD:-$root/build}")
venv=$root/.venv
jobs=$(nproc)
cmake_flags=()
export SLUICE_BUILD=$build
cd "$root"

# What the tests and the linters need, and then what a build needs, which pyproject.toml lists.
packages=(
  ccache clang-format-22 clang-tidy-22 git libgmock-dev libgtest-dev llvm-22-tools python3-venv
  $(sed -n '/^  apt-get install/,/[^\]$/{s/apt-get install//;s/\\//g;p}' pyproject.toml)
)

announce() {
  printf '\n== %s\n' "$*"
}

die() {
  printf '%s\n' "error: $1" "${@:2}" >&2
  exit 1
}

apt_get() {
  local as_root=()
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "there is no sudo. As root, run: apt-get $*"
    as_root=(sudo)
  fi
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get "$@"
}

# Prints those of the packages that apt's sources do not have.
find_unavailable() {
  # An unrelated source that is down must not stop the set-up.
  apt_get update -qq "${apt_flags[@]}" >&2 || echo "warning: some package lists were not updated" >&2
  local package
  for package in "$@"; do
    [[ $(LC_ALL=C apt-cache policy "${apt_flags[@]}" "$package") == *"Candidate: "[0-9]* ]] ||
      printf '%s ' "$package"
  done
}

# Debian 12 has LLVM 22 among its security updates, which a bare root does not list. They are taken
# from the system's own mirror, for this install alone.
add_security_updates() {
  local mirror sources=$build/sources.list
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed -n 1p)
  [[ $mirror ]] || return 1
  mkdir -p "$build"
  cat /etc/apt/sources.list >"$sources" 2>/dev/null || true
  printf '\ndeb %s-security bookworm-security main\n' "${mirror%/}" >>"$sources"
  apt_flags=(-o "Dir::Etc::SourceList=$sources")
  echo "Also looking in ${mirror%/}-security"
}

install_packages() {
  [[ -z ${SLUICE_SKIP_PACKAGES:-} ]] || return 0
  local by_hand="Or install them another way, and set SLUICE_SKIP_PACKAGES=1."
  command -v apt-get >/dev/null ||
    die "the set-up needs apt-get, to install: ${packages[*]}" "Use Debian or Ubuntu." "$by_hand"

  local package missing=() unavailable apt_flags=()
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  announce "Installing ${missing[*]}"
  unavailable=$(find_unavailable "${missing[@]}")
  if [[ $unavailable ]] && add_security_updates; then
    unavailable=$(find_unavailable "${missing[@]}")
  fi
  [[ ! $unavailable ]] ||
    die "this system's package sources do not have: $unavailable" \
      "Debian 12 has them all, with its security updates. For LLVM 22 elsewhere, add apt.llvm.org." \
      "$by_hand"
  apt_get install -qq -y --no-install-recommends "${apt_flags[@]}" "${missing[@]}"
}

# Installs the packages of a requirements file into .venv.
install_python_packages() {
  if ! cmp -s "$1" "$venv/$1"; then
    announce "Installing $1 into .venv"
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
      die "Python 3.11 or later is needed, but python3 is $(python3 --version)"
    [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
    "$venv/bin/python" -m pip install -q --disable-pip-version-check --no-compile --no-cache-dir -r "$1"
    cp "$1" "$venv/"
  fi
  export PATH=$venv/bin:$PATH
}

# Builds the named targets, or all. CMake says whether it found CUDA.
build_targets() {
  announce "Building in $build"
  cmake -S "$root" -B "$build" -G Ninja --no-warn-unused-cli \
    -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
    -DCMAKE_{C,CXX,CUDA}_COMPILER_LAUNCHER=ccache \
    -DSLUICE_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python" "${cmake_flags[@]}"
  ninja -C "$build" -j "$jobs" "$@"
}

set_up() {
  install_packages
  install_python_packages requirements-dev.txt
  build_targets "$@"
}
