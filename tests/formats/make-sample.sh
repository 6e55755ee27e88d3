#!/usr/bin/env bash
# make-sample.sh CELLFS NAME: writes NAME.tar.gz, a killed store that uses every part of the
# format, and NAME.txt, what it holds. Run it once for each new format, and never again.
set -euo pipefail
cellfs=$(realpath "$1") name=$(realpath "$2") here=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'fusermount3 -uqz "$work/mnt"; rm -rf --one-file-system "$work"' EXIT
cd "$work"
"$cellfs" mount store mnt
mkdir mnt/shop mnt/shop/orders mnt/default/empty
table=mnt/shop/orders

cat >$table/.schema <<END
plain COMPRESSION=NONE BLOOMFILTER=NONE BLOCKSIZE=256 KEEP_DELETED_FOR=FOREVER
fast COMPRESSION=LZ4 BLOOMFILTER=ROWCOL BLOCKSIZE=1024 VERSIONS=2 KEEP_DELETED_CELLS=FALSE
small COMPRESSION=ZSTD IN_MEMORY=TRUE TTL=2000000000 MIN_VERSIONS=1 KEEP_DELETED_FOR=FOREVER
COMPACTION_ENABLED=FALSE
END

"$cellfs" shell mnt -n >/dev/null <<END
alter_namespace 'shop', {METHOD => 'set', 'owner' => 'sales'}
alter 'shop:orders', {NAME => 'plain', REPLICATION_SCOPE => 1}, {METADATA => {'note' => 'kept'}}
END

"$cellfs" sql mnt <<END
CREATE INDEX by_value ON shop.orders ("fast:v", "small:lease") INCLUDE ("plain:a");
CREATE TABLE shop.items (kind VARCHAR NOT NULL, id INTEGER NOT NULL, price DECIMAL(9,2), note VARCHAR
    CONSTRAINT pk PRIMARY KEY (kind, id DESC));
CREATE INDEX by_price ON shop.items (price) INCLUDE (note);
UPSERT INTO shop.items VALUES ('tea', 1, 12.5, 'green, from 杭州'), ('tea', -2, -3, 'black');
CREATE FULLTEXT INDEX words ON shop.items (note);
CREATE VIEW shop.dear AS SELECT id, note FROM shop.items WHERE price > 10;
END

# change ROW: makes every kind of record.
change() {
    local row=$table/$1
    mkdir -p "$row" "$row-empty"
    for version in 1 2 3; do
        echo "a line that is long enough to share, $version" | tee -a "$row/plain:log" >"$row/fast:v"
    done
    printf '\0\377 no newline' >"$row/small:bytes"
    touch -d @1234567890.5 "$row/small:bytes"
    echo 'ttl 2000000000; put small:lease held; put plain:gone x; incr fast:n 7' >"$row/.mutate"
    rm "$row/plain:gone" "$(find "$row/.versions/fast:v" -type f | sort | tail -n 1)"
    echo loose >"$row/.note"
    echo delete plain >"$table/$2/.mutate"
    mv "$table/$3" "$table/$3-moved"
}

# A feed that reaches over a load, a retired log and the live one, and a replica of it.
mkdir mnt/shop/stock
echo KEEP_CHANGES_FOR=FOREVER >mnt/shop/stock/.schema
seq 40 | awk 'BEGIN { print "id,code" } { printf "%d,%d%d\n", $1, $1 * 7919017, $1 * 104729 }' |
    "$cellfs" import mnt shop:stock
echo sold >mnt/shop/stock/1/f:state
"$cellfs" import other copied <<<$'id,a\n1,x'
"$cellfs" replicate other copied mnt --once

for row in $(seq -w 60); do
    printf 'r%s\t%s\t1700000000000\tvalue of %s\n' "$row" plain:a "$row" "$row" fast:b "$row" "$row" small: "$row"
done >$table/.put
printf '\\x00\\xFF\tplain:\\x01\t5\tan odd key\n' >$table/.put
echo flush >$table/.ctl
change in-files r10 r11
echo 'snapshot before; split r30' >$table/.ctl
change in-the-log r40 r41
rm mnt/shop/stock/2/f:code
"$cellfs" sql mnt "UPSERT INTO shop.items VALUES ('pot', 3, 40, 'green clay')"
sync "$table/.schema"

kill -KILL "$("$cellfs" status mnt --json | jq .pid)"
flock store rm store/socket store/catalog.db-shm
tar --create --gzip --file "$name.tar.gz" --owner=0 --group=0 --numeric-owner store

# Only now, since its search takes in a write that the sample should still owe.
fusermount3 -uz mnt
"$cellfs" mount store mnt
"$here/describe.sh" "$cellfs" mnt >"$name.txt"
"$cellfs" unmount mnt
