#!/usr/bin/env bash
# empty.sh CELLFS hbase://localhost:PORT: drops every snapshot, table and namespace of a test cluster.
set -euo pipefail

if [[ $2 != hbase://localhost:* ]]; then
    echo "$2 is no test cluster: tests/clients/hbase.sh starts one" >&2
    exit 2
fi
spaces=$("$1" shell "$2" -n <<'END' | sed -n '/^NAMESPACE$/,$ { /^\(NAMESPACE\|default\|hbase\|.* .*\)$/!p }'
list_snapshots.each { |name| delete_snapshot name }
list.each { |name| disable name if is_enabled name; drop name }
list_namespace
END
)
for space in $spaces; do
    "$1" shell "$2" -n <<<"drop_namespace '$space'" >/dev/null
done
