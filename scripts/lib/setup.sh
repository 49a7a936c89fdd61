# shellcheck shell=bash
# What the project's scripts share: installing what is missing, and building. To be sourced.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
# shellcheck disable=SC2034  # Read by the scripts that source this file.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/btd

# What the command needs, and what the tests need besides, as CMAKE-PACKAGE:DEBIAN-PACKAGE.
command_libraries=(Eigen3:libeigen3-dev CLI11:libcli11-dev nlohmann_json:nlohmann-json3-dev)
test_libraries=(Catch2:catch2)
# The libraries of file formats, which the command finds through pkg-config.
format_libraries=(zlib:zlib1g-dev libzip:libzip-dev matio:libmatio-dev hdf5:libhdf5-dev
  pugixml:libpugixml-dev sndfile:libsndfile1-dev)

announce() { printf '\n== %s\n' "$*" >&2; }

fail() {
  echo "error: $*" >&2
  exit 1
}

# install_missing NAME:DEBIAN-PACKAGE...
install_missing() {
  (($# > 0)) || return 0
  local names=("${@%%:*}") packages=("${@##*:}") as_root=(env DEBIAN_FRONTEND=noninteractive)
  command -v apt-get >/dev/null ||
    fail "missing: ${names[*]}. Install with your package manager (Debian calls them: ${packages[*]})."
  if ((EUID != 0)); then
    command -v sudo >/dev/null ||
      fail "missing: ${names[*]}. As root, run: apt-get install ${packages[*]}"
    as_root=(sudo "${as_root[@]}")
  fi
  announce "Installing missing packages with apt-get: ${packages[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${packages[@]}"
}

# require PROBE NAME:DEBIAN-PACKAGE...  Installs each one for which `PROBE NAME` fails.
require() {
  local probe=$1 entry missing=()
  shift
  for entry in "$@"; do
    "$probe" "${entry%%:*}" >/dev/null 2>&1 || missing+=("$entry")
  done
  install_missing ${missing[@]+"${missing[@]}"}
}

has_program() { command -v "$1"; }

has_debian_package() { dpkg-query --show --showformat='${Status}' "$1" | grep 'ok installed'; }

# CMake is asked, so that a library in any place it knows of counts.
has_library() { cmake -S "$root/scripts/lib/probe" -B "$root/build/probe" -DPACKAGE="$1"; }

has_pkg_config_module() { pkg-config --exists "$1"; }

has_header() { "${CXX:-c++}" -E -x c++ - <<<"#include <$1>"; }

# is_at_least VERSION LEAST
is_at_least() { printf '%s\n' "$2" "$1" | sort --version-sort --check=quiet; }

has_recent_compiler() {
  c++ -E -x c++ - <<<$'#if __GNUC__ < 16 && __clang_major__ < 22\n#error\n#endif' >/dev/null 2>&1
}

has_file() { test -e "$1"; }

# GCC and CMake come from conda-forge where the system's are too old. A compiler in CXX is kept.
require_toolchain() {
  local tools=$cache/toolchain
  if [[ -z ${CXX:-} ]] && ! has_recent_compiler; then
    require has_file /usr/include/stdio.h:libc6-dev
    require_conda_packages "$tools" gxx=16
    # The libraries are the system's, so its C library must be too.
    printf '#!/bin/sh\nexec %q --sysroot=/ "$@"\n' "$tools/bin/g++" >"$tools/c++"
    chmod +x "$tools/c++"
    export CXX=$tools/c++
  fi
  if ! is_at_least "$(cmake --version 2>/dev/null | awk 'NR == 1 { print $3 }')" 4.4; then
    require_conda_packages "$cache/cmake" cmake=4.4
    mkdir -p "$cache/cmake/tools"
    ln -sf "$cache"/cmake/bin/{cmake,ctest,cpack} "$cache/cmake/tools"
    export PATH=$cache/cmake/tools:$PATH
  fi
}

# Sets `with_clang` to the CMake options for Clang, on GCC's standard library.
require_clang() {
  require has_program clang++-22:clang-22
  local gcc=${CXX:-c++} folder runtime
  folder=$(dirname "$("$gcc" -print-libgcc-file-name)")
  runtime=$(dirname "$(realpath "$("$gcc" -print-file-name=libstdc++.so)")")
  # shellcheck disable=SC2034  # Read by the scripts that source this file.
  with_clang=("-DCMAKE_CXX_COMPILER=clang++-22;--gcc-install-dir=$folder"
    "-DCMAKE_EXE_LINKER_FLAGS=-Wl,-rpath,$runtime")
}

require_build_tools() {
  require_toolchain
  require has_program ar:binutils make:make pkg-config:pkg-config
  require has_library "${command_libraries[@]}"
  require has_pkg_config_module "${format_libraries[@]}"
  require has_header csv.h:libcsv-dev
}

require_test_tools() {
  require_build_tools
  require has_program git:git
  require has_library "${test_libraries[@]}"
}

require_mpi() { require has_program mpirun:openmpi-bin mpicxx:libopenmpi-dev; }

# require_conda_packages FOLDER PACKAGE...  Keeps an environment of conda-forge packages there.
require_conda_packages() {
  local folder=$1 package conda action=create missing=()
  shift
  for package in "$@"; do
    compgen -G "$folder/conda-meta/${package/=/-}[-.]*.json" >/dev/null || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    fail "missing: micromamba, mamba or conda, to install ${missing[*]}"
  [[ ! -d $folder/conda-meta ]] || action=install
  announce "Installing from conda-forge into $folder: $*"
  "$conda" "$action" --yes --quiet --prefix "$folder" --override-channels -c conda-forge "$@"
}

# configure NAME [CMAKE-OPTION]...  Configures build/NAME.
configure() { cmake -S "$root" -B "$root/build/$1" --log-level=WARNING "${@:2}"; }

# build NAME [TARGET]...
build() { cmake --build "$root/build/$1" --parallel "$jobs" ${2:+--target} "${@:2}"; }

# build_programs TARGET...  Builds into build/release/bin, without needing the tests' libraries.
build_programs() {
  require_build_tools
  announce "Building $*"
  configure release -DBTD_BUILD_TESTS=OFF
  build release "$@"
}

# build_and_test NAME [CMAKE-OPTION]...
build_and_test() {
  configure "$@" -DBTD_BUILD_TESTS=ON
  build "$1"
  ctest --test-dir "$root/build/$1" --parallel "$jobs" --output-on-failure --no-tests=error
}
