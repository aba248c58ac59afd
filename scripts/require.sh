#!/bin/sh
# Usage: require.sh GROUP...    (build, test, python, elixir, lint)
# Installs the Debian or Ubuntu packages that those groups lack, or names them where it cannot.
set -eu

essential=''
optional=''

has() { command -v "$1" >/dev/null 2>&1; }
need_program() { has "$1" || essential="$essential $2"; }
# CMake may still find or fetch a library that the compiler does not see.
want_header() {
  echo "#include <$1>" | ${CXX:-c++} -x c++ -M - >/dev/null 2>&1 || optional="$optional $2"
}
# shellcheck disable=SC2086
want_file() { ls $1 >/dev/null 2>&1 || optional="$optional $2"; }

for group in "$@"; do
  case $group in
    build)
      need_program "${CXX:-c++}" g++
      need_program "${CC:-cc}" gcc
      need_program cmake cmake
      want_header fmt/format.h libfmt-dev
      want_header CLI/Version.hpp libcli11-dev
      want_header nlohmann/json_fwd.hpp nlohmann-json3-dev
      want_header vulkan/vulkan_core.h libvulkan-dev
      want_header shaderc/shaderc.h libshaderc-dev
      want_header glslang/Public/ShaderLang.h glslang-dev
      want_header spirv-tools/libspirv.h spirv-tools
      ;;
    test)
      need_program pkg-config pkg-config
      want_header gtest/gtest.h libgtest-dev
      want_header openblas_config.h libopenblas-dev
      has clang || optional="$optional clang"
      want_file '/usr/lib/llvm-*/lib/libomptarget.so' libomp-dev
      has mpicc && has mpiexec || optional="$optional libopenmpi-dev openmpi-bin"
      want_file '/usr/share/vulkan/icd.d/lvp_icd*.json' mesa-vulkan-drivers
      want_file '/usr/share/vulkan/explicit_layer.d/*khronos_validation.json' vulkan-validationlayers
      ;;
    python)
      python3 -c 'import ensurepip' 2>/dev/null || essential="$essential python3 python3-venv"
      headers=$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))' 2>/dev/null) || headers=''
      [ -f "$headers/Python.h" ] || optional="$optional python3-dev"
      ;;
    elixir)
      has mix || optional="$optional elixir"
      has git || optional="$optional git"
      erlang=$(erl -noshell -eval 'io:put_chars(code:root_dir()), halt().' 2>/dev/null) || erlang=''
      want_file "$erlang/erts-*/include/erl_nif.h" erlang-dev
      want_file "$erlang/lib/dialyzer-*" erlang-dialyzer
      ;;
    lint) need_program run-clang-tidy clang-tidy ;;
    *)
      echo "require.sh: there is no group called $group" >&2
      exit 2
      ;;
  esac
done

missing=$essential$optional
[ -n "$missing" ] || exit 0

as_root=''
[ "$(id -u)" = 0 ] || as_root=sudo
if has apt-get && { [ -z "$as_root" ] || has sudo; }; then
  echo "Installing with ${as_root:+sudo }apt-get:$missing"
  # One unreachable source fails the update, though the packages may be in another.
  $as_root apt-get update -qq || true
  # shellcheck disable=SC2086
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing && exit 0
fi

echo "These packages are missing and could not be installed:$missing" >&2
echo "On Debian or Ubuntu, run as root: apt-get install$missing" >&2
[ -z "$essential" ]
