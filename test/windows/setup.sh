#!/usr/bin/env bash
# Builds a Windows machine for Wine in the folder $1: Node, git.exe and a prefix. A finished part is kept.
set -euo pipefail
cache=$1
mkdir -p "$cache"

if ! command -v dpkg >/dev/null; then
  echo "The Windows suite is set up from Debian's packages. On Windows itself, run: npx vitest run --project windows" >&2
  exit 1
fi
if [ ! -d "$cache/node" ] && ! command -v micromamba >/dev/null; then
  echo "micromamba was not found. The Windows suite needs it on PATH, to get Node for Windows from conda-forge." >&2
  exit 1
fi

"$(dirname "$0")/../../.ci/install" wine wine64 gcc libc6-dev gcc-mingw-w64-x86-64-posix libz-mingw-w64-dev dpkg-dev make xz-utils

# Runs `make_NAME` in a partial folder, which gets its name only when it is complete.
part() {
  [ -d "$cache/$1" ] && return
  echo "Building $1 for Windows in $cache"
  rm -rf "$cache/$1.partial"
  mkdir "$cache/$1.partial"
  (cd "$cache/$1.partial" && "make_$1")
  mv "$cache/$1.partial" "$cache/$1"
}

make_node() {
  CONDA_OVERRIDE_WIN=10 micromamba create -q -y -p "$PWD/env" --platform win-64 -c conda-forge nodejs=22
}

# The source comes from Debian's mirror, through lists of our own, so the machine's apt stays as it is.
fetch_git_source() {
  local apt=(-qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
  mkdir -p lists/partial
  # shellcheck disable=SC2016 # apt fills these in.
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Label: Debian' 'Component: main' |
    sort -u >sources.list
  apt-get "${apt[@]}" update
  apt-get "${apt[@]}" source git
}

make_git() {
  mkdir -p build/include mingw64/bin mingw64/libexec/git-core
  cd build
  fetch_git_source
  # Git spells these headers as Windows does, and this disk tells the cases apart.
  for header in NTSecAPI.h Psapi.h tlHelp32.h; do echo "#include <${header,,}>" >"include/$header"; done
  nice make -s -j "$(nproc)" -C git-*/ uname_S=MINGW uname_R=3.3 uname_M=x86_64 MSYSTEM=MINGW64 \
    CC=x86_64-w64-mingw32-gcc AR=x86_64-w64-mingw32-ar RC='x86_64-w64-mingw32-windres -O coff' \
    CFLAGS='-O0 -w -I../include' LDFLAGS=-static NO_CURL=1 NO_OPENSSL=1 NO_GETTEXT=1 NO_ICONV=1 NO_EXPAT=1 \
    USE_LIBPCRE= USE_NED_ALLOCATOR= HAVE_LIBCHARSET_H= git.exe
  cp git-*/git.exe ../mingw64/bin
  cp git-*/git.exe ../mingw64/libexec/git-core
  cd ..
  rm -rf build
}

# Rust and Go programs, such as the database's binding and esbuild, take random numbers from a library that Wine 8 lacks.
make_libraries() {
  x86_64-w64-mingw32-gcc -shared -o bcryptprimitives.dll -x c - -ladvapi32 <<'C'
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *data, unsigned long long size) { return SystemFunction036(data, size); }
C
}

# Wine 8's server reads an object that it has just freed, and crashes if the memory is in use again by then. With this
# library, it gives each block back only after many more. The server has one thread.
make_preload() {
  gcc -shared -fPIC -o late-free.so -x c - <<'C'
void __libc_free(void *);
void free(void *block) {
  static void *held[1 << 16];
  static unsigned short next;
  __libc_free(held[next]);
  held[next++] = block;
}
C
}

make_prefix() {
  export WINEPREFIX=$PWD WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
  wine winecfg -v win10
  wineserver -w
  cp "$cache"/libraries/*.dll drive_c/windows/system32
}

for name in node git libraries preload prefix; do part "$name"; done
