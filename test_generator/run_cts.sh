#!/usr/bin/env bash
# Generates tests from specs, and runs them in C and in Mocha, embedded and through daemons.
#
#   run_cts.sh TESTGEN BUILD WORK [ARGUMENT OF nnapi-testgen]...
set -u
testgen=$1 build=$(realpath "$2") work=$3
shift 3
status=0

"$testgen" "$@" --c "$work/c" --js "$work/js" --report "$work/report.html" || status=1
compgen -G "$work/js/*.test.js" >/dev/null || exit 1

MAKEFLAGS='' make --silent --no-print-directory -j "$(nproc)" -C "$work/c" \
    LIBRARY="$build/lib/libneuralnetworks.so" || exit 1

with_daemon() { make/with_daemon.sh "$build" "$work/$1.log" "${@:2}" >"$work/$1.tap"; }
tests=$work/c/nnapi-tests
NNAPID_ADDRESS=embedded "$tests" --junit "$work/c.xml" >"$work/c.tap" || status=1
# A daemon makes each way several times dearer, so there only some cases run in all.
# `make mutants` runs the rest.
with_daemon daemon "$tests" --way plain --way rules || status=1
with_daemon daemon-ways "$tests" --shard 1/13 || status=1
with_daemon js node_modules/.bin/mocha --no-config --no-package --reporter tap "$work/js" || status=1

# Our own library must not get by on saying that it lacks something.
! grep -m 20 -E '# SKIP (needs feature level|the library)' "$work/c.tap" || status=1
grep --no-group-separator -A 1 -m 20 '^not ok' "$work"/{c,daemon,daemon-ways,js}.tap
((status == 0)) || echo "Every result is in $work/*.tap."
summarize() {
    awk -v language="$1" '
        /^ok [0-9]+ - api\// { next }
        /^not ok/ { failed++ }
        /^ok/ { if (/ # SKIP/) skipped++; else passed++ }
        END { printf "%s: %d passed, %d failed, %d skipped\n", language, passed, failed, skipped }
    ' "$2"
}
summarize C "$work/c.tap"
summarize JS "$work/js.tap"
exit $status
