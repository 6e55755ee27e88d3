#!/usr/bin/env bash
# describe.sh CELLFS MOUNT [--no-feed]: prints all that the sample store holds.
set -euo pipefail
cellfs=$1
cd "$2"
find . .snapshots -mindepth 1 \( -type f -printf '%p %s %T@\n' -o -print \)
cat shop/orders/*/.note
for table in shop:orders shop:stock default:copied .snapshots:before; do
    "$cellfs" export . $table --all-versions
    grep -oE '^[a-z]+|(VERSIONS|TTL|KEEP_DELETED_[A-Z]*|COMPRESSION|BLOOMFILTER)=[^ ]*' "${table/://}/.schema"
    cut -f 1,2 "${table/://}/.regions"
done
[[ ${3-} == --no-feed ]] || sed "/^{\"position\":$(<shop/stock/.position),/q" shop/stock/.changes-from/0
"$cellfs" shell . -n <<<"describe_namespace 'shop'; describe 'shop:orders'" |
    grep -oE "(owner|'note'|REPLICATION_SCOPE) => '[^']*'"
grep '^index' 'shop/orders/.where/fast:v>a/.explain'
cat 'shop/orders/.where/fast:v>a/.keys'
"$cellfs" sql . "EXPLAIN SELECT note FROM shop.items WHERE price > 10" | grep -o 'USING INDEX [a-z_]*'
"$cellfs" sql . "SELECT * FROM shop.items; SELECT * FROM shop.dear;
    SELECT id FROM shop.items WHERE items MATCH 'green'; SELECT id FROM shop.items WHERE items MATCH '杭州'"
