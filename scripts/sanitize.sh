#!/bin/sh
# Usage: sanitize.sh BUILD JOBS [ctest options]
# Builds the library and its C++ tests under each sanitizer, in BUILD/address and BUILD/thread, and runs them.
set -eu
build=$1 jobs=$2
shift 2
# Tests ask for impossible sizes on purpose, and start threads in forked children.
export ASAN_OPTIONS=allocator_may_return_null=1
export TSAN_OPTIONS=allocator_may_return_null=1:die_after_fork=0:halt_on_error=1
export UBSAN_OPTIONS=print_stacktrace=1
export LSAN_OPTIONS=suppressions=$PWD/scripts/leaks.supp:print_suppressions=0

for sanitizers in address,undefined thread; do
  folder=$build/${sanitizers%,*}
  cmake -S . -B "$folder" -DCMAKE_BUILD_TYPE=Sanitize -DOFFHAND_EXAMPLES=OFF -DOFFHAND_BENCHMARKS=OFF \
    -DCMAKE_CXX_FLAGS_SANITIZE="-Og -g1 -fsanitize=$sanitizers -fno-sanitize-recover=all"
  cmake --build "$folder" --parallel "$jobs" --target suite unit_cpu unit_runtime
  # ThreadSanitizer takes 8 GB and many minutes for each array of 2^31 elements.
  if [ "$sanitizers" = thread ]; then export GTEST_FILTER='-*ThirtyTwoBits*'; fi
  ctest --test-dir "$folder" --parallel "$jobs" --output-on-failure --no-tests=error \
    --tests-regex '^(suite_cpu_.*|unit_cpu|unit_runtime)$' "$@"
done
