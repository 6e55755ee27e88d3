#!/usr/bin/env bash
# Mounts a store with a sample table under BUILD/demo, and prints things to try.
set -euo pipefail

build=$1
store=$build/demo/store
mount=$build/demo/mount
table=$mount/default/cities

# An earlier run's mount may be dead, or be served by an older build.
if findmnt --types fuse.cellfs --mountpoint "$(realpath -m "$build/demo")/mount" >/dev/null; then
    "$build/cellfs" unmount "$mount"
fi
"$build/cellfs" mount "$store" "$mount"

if [[ ! -d $table ]]; then
    mkdir "$table"
    while read -r city country name population; do
        printf '%s\tinfo:%s\t%s\n' "$city" country "$country" "$city" name "$name" \
            "$city" population "$population"
    done >"$table/.put" <<'CITIES'
cairo Egypt القاهرة 10100000
hangzhou China 杭州 11900000
lima Peru Lima 9700000
oslo Norway Oslo 710000
shanghai China 上海 24900000
CITIES
fi

cat <<TEXT

A store with a sample table is mounted at $mount. Try:

  cd $table
  ls . oslo                                  # rows, and one row's cells
  cat */info:name
  echo 720000 > oslo/info:population         # adds a version
  head oslo/.versions/info:population/*
  echo 1 > oslo/.incr/info:visits            # an atomic counter
  cat oslo/.json .count .help
  cd -

When you are done:

  $build/cellfs status $mount
  $build/cellfs unmount $mount
TEXT
