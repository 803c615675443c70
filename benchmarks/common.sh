# shellcheck shell=bash
# What the benchmark scripts share.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

export LC_ALL=C POCL_MAX_PTHREAD_COUNT=1 HETSCOPE_CACHE_MB=0
# Ranks on one small machine, also for root in a container.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# Builds the named targets, puts them on the PATH, and enters a temporary folder.
prepare() {
  cd "$root"
  scripts/install-packages build device counters benchmark
  cmake --preset release --log-level=WARNING >/dev/null
  cmake --build --preset release --target "$@" >&2
  PATH=$root/build/release/bin:$root/build/release/examples:$root/build/release/benchmarks:$PATH
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work"
}

median_and_range() {
  sort -g | awk '{ v[NR] = $1 } END { printf "%.3f (%.3f-%.3f)", (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2, v[1], v[NR] }'
}
