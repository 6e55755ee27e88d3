#!/usr/bin/env bash
# Includes point down only: each directory may include itself, cellfs.h, and those listed here.
set -euo pipefail
cd "$(dirname "$0")/.."

status=0
while read -r directory allowed; do
    pattern="^[^:]*:[0-9]+:#include \"((store/)?cellfs\.h|store/coprocessor\.h|($directory|${allowed// /|})/[^/]*)\""
    if grep -nH '^#include "' "$directory"/*.[ch] | grep -Ev "$pattern"; then
        echo "$directory may include only: $allowed" >&2
        status=1
    fi
done <<'LAYERS'
store/base store/base
store/model store/base
store/lsm store/base store/model
store/query store/base store/model
store/typed store/base store/model store/query
store/sql store/base store/model store/query store/typed
store/import store/base store/model store/query store/typed
store/wire store/base store/model store/query
store/replica store/base store/model store/query
store/remote store/base store/model
store/hbase store/base store/model store/query store/wire
store store/base store/model store/hbase store/lsm store/query store/wire
fs store/base store/model store/query
tools store/base store/model store/query store/import store/remote store/replica fs
tools/sql store/base store/query store/typed store/sql tools
tools/serve store/base store/model store/query store/wire tools
tools/shell store/base store/model store/query store/wire tools
LAYERS
exit "$status"
