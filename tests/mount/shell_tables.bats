#!/usr/bin/env bats
# The shell's commands on tables, namespaces, snapshots and regions.

load helpers
load shell

@test "tables are made, listed, switched and dropped" {
    assert_session <<'END'
> list
TABLE
0 row(s)
=> []
> create 't', 'f'
Created table t
=> Hbase::Table - t
> create('tt', 'f', 'g')
Created table tt
=> Hbase::Table - tt
> list
TABLE
t
tt
2 row(s)
=> ["t", "tt"]
> list 't'
TABLE
t
1 row(s)
=> ["t"]
> exists 't'
Table t does exist
=> true
> exists 'u'
Table u does not exist
=> false
> enable 't'; is_enabled 't'
true
=> true
> is_disabled 't'
false
=> false
> drop 't'
ERROR: Table t is enabled. Disable it first.
> disable 't'; disable 't'; is_enabled 't'
false
=> false
> is_disabled 't'
true
=> true
> put 't', 'r', 'f:q', 'v'
ERROR: Table t is disabled!
> scan 't'
ROW  COLUMN+CELL
ERROR: Table t is disabled!
> drop 't'; exists 't'
Table t does not exist
=> false
END
}

@test "describe prints HBase's lines, to the byte" {
    given <<<"create 't', 'f', {DURABILITY => 'ASYNC_WAL'}; create 'u', 'f'; disable 'u'"
    family="{NAME => 'f', INDEX_BLOCK_ENCODING => 'NONE', VERSIONS => '1', KEEP_DELETED_CELLS => 'FALSE',"
    family+=" DATA_BLOCK_ENCODING => 'NONE', TTL => 'FOREVER', MIN_VERSIONS => '0', REPLICATION_SCOPE => '0',"
    family+=" BLOOMFILTER => 'ROW', IN_MEMORY => 'false', COMPRESSION => 'NONE', BLOCKCACHE => 'true',"
    family+=" BLOCKSIZE => '65536 B (64KB)'}"
    rest=('COLUMN FAMILIES DESCRIPTION' "$family" '' '1 row(s)' 'Quota is disabled')
    shell -n <<<"describe 't'; desc 'u'" | grep -v ^Took >printed
    assert_lines printed 'Table t is ENABLED' "t, {TABLE_ATTRIBUTES => {DURABILITY => 'ASYNC_WAL'}}" "${rest[@]}" \
        'Table u is DISABLED' u "${rest[@]}"
}

@test "create takes every setting of a family, quoted or not" {
    assert_session <<'END'
> create 't', {NAME => 'a', VERSIONS => '5', TTL => 30, MIN_VERSIONS => 2, KEEP_DELETED_CELLS => true,
>   COMPRESSION => 'SNAPPY', BLOOMFILTER => 'ROWCOL', BLOCKSIZE => '8192', BLOCKCACHE => 'false',
>   IN_MEMORY => true, DATA_BLOCK_ENCODING => 'FAST_DIFF', REPLICATION_SCOPE => 1},
>   {NAME => 'b', TTL => '86400', COMPRESSION => 'gz'}, {NAME => 'c', TTL => 90061, COMPRESSION => 'LZO'},
>   {NAME => 'd', TTL => '7 DAYS'}, MAX_FILESIZE => '134217728'
Created table t
=> Hbase::Table - t
> describe 't'
Table t is ENABLED
t, {TABLE_ATTRIBUTES => {MAX_FILESIZE => '134217728 B (128MB)'}}
COLUMN FAMILIES DESCRIPTION
{NAME => 'a', INDEX_BLOCK_ENCODING => 'NONE', VERSIONS => '5', KEEP_DELETED_CELLS => 'TRUE', DATA_BLOCK_ENCODING => 'FAST_DIFF', TTL => '30 SECONDS', MIN_VERSIONS => '2', REPLICATION_SCOPE => '1', BLOOMFILTER => 'ROWCOL', IN_MEMORY => 'true', COMPRESSION => 'SNAPPY', BLOCKCACHE => 'false', BLOCKSIZE => '8192 B (8KB)'}
{NAME => 'b', … TTL => '86400 SECONDS (1 DAY)', … COMPRESSION => 'GZ', …}
{NAME => 'c', … TTL => '90061 SECONDS (1 DAY 1 HOUR 1 MINUTE 1 SECOND)', … COMPRESSION => 'LZO', …}
{NAME => 'd', … TTL => '604800 SECONDS (7 DAYS)', …}
4 row(s)
Quota is disabled
> create 'u', {NAME => 'f', 'COLOUR' => 'red'}
Unknown argument ignored for column family f: COLOUR
Created table u
=> Hbase::Table - u
END
}

@test "alter adds, changes and drops families, and sets attributes" {
    given_people
    assert_session <<'END'
> alter 't', {NAME => 'f', VERSIONS => 1}, {NAME => 'h'}, {NAME => 'i'}
Updating all regions with the new schema...
1/1 regions updated.
Done.
> alter_async 't', 'delete' => 'g'
> alter_async 't', NAME => 'i', METHOD => 'delete'
> alter_async 't', METHOD => 'table_att', DURABILITY => 'FSYNC_WAL', MAX_FILESIZE => 1048576
> alter_async 't', METHOD => 'table_att_unset', NAME => 'MAX_FILESIZE'
> alter_status 't'
1/1 regions updated.
Done.
> describe 't'
Table t is ENABLED
t, {TABLE_ATTRIBUTES => {DURABILITY => 'FSYNC_WAL'}}
COLUMN FAMILIES DESCRIPTION
{NAME => 'f', … VERSIONS => '1', …}
{NAME => 'h', …}
2 row(s)
Quota is disabled
> alter_async 't', NAME => 'g'
> get 't', 'ada', VERSIONS => 3
COLUMN  CELL
 f:city timestamp=3, value=Paris
1 row(s)
END
}

@test "missing and existing things are reported in HBase's words" {
    given_people
    assert_session <<'END'
> describe 'u'; enable 'u'; disable 'u'; drop 'u'
ERROR: Table u does not exist.
ERROR: Table u does not exist.
ERROR: Table u does not exist.
ERROR: Table u does not exist.
> put 'u', 'r', 'f:q', 1; delete 'u', 'r', 'f:q'; deleteall 'u', 'r'; incr 'u', 'r', 'f:q'; count 'u'
ERROR: Unknown table u!
ERROR: Unknown table u!
ERROR: Unknown table u!
ERROR: Unknown table u!
ERROR: Unknown table u!
> scan 'u'
ROW  COLUMN+CELL
ERROR: Unknown table u!
> create 't', 'f'
ERROR: Table already exists: t!
> create 'u'
ERROR: Table must have at least one column family
> create 'n:u', 'f'; drop_namespace 'n'; describe_namespace 'n'
ERROR: Unknown namespace n!
ERROR: Unknown namespace n!
ERROR: Unknown namespace n!
> clone_snapshot 's', 'u'; restore_snapshot 's'; delete_snapshot 's'
ERROR: Unknown snapshot s!
ERROR: Unknown snapshot s!
ERROR: Unknown snapshot s!
> put 't', 'r', 'z:q', 1
ERROR: org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException: Column family z does not exist in region …
> put 't', '', 'f:q', 1
ERROR: Row length is 0
> count 't', FILTER => "X('a')"
ERROR: Filter Name X not supported
> count 't', FILTER => "PrefixFilter('a'"
ERROR: …Incorrect Filter String…
END
}

@test "a refused create or alter says why, and changes nothing" {
    given_people
    before=$(shell -n <<<"list; describe 't'" | grep -v ^Took)
    assert_refusals <<'END'
create 'u', {NAME => 'f', VERSIONS => 'many'}
    …VERSIONS…
create 'u', {NAME => 'f', COMPRESSION => 'RAR'}
    …COMPRESSION…
create 'u', {NAME => 'f', ENCRYPTION => 'AES'}
    …ENCRYPTION…
create 'u', 'f', NUMREGIONS => 4
    NUMREGIONS and SPLITALGO go together…
create 'u', 'f', NUMREGIONS => 4, SPLITALGO => 'Even'
    …HexStringSplit…
create 'u', 'f', NUMREGIONS => 70000, SPLITALGO => 'UniformSplit'
    …65536…
create 'u', 'f', SPLITS => ['a', '']
    a split key is empty…
create 'u', 'f', SPLITS_FILE => 'absent.txt'
    …absent.txt…
alter 't', {NAME => 'h'}, {NAME => 'f', TTL => 'soon'}
    …TTL…
alter 't', METHOD => 'rename'
    …'table_att'…
alter 't', METHOD => 'delete'
    …needs a NAME
describe
    wrong number of arguments…describe '…
END
    assert_session <<'END'
> alter 't', 'delete' => 'z'
ERROR: …Family 'z' does not exist, so it cannot be deleted
> alter 't', METHOD => 'table_att_unset', NAME => 'colour'
ERROR: Could not find attribute: colour
END
    assert_equal "$(shell -n <<<"list; describe 't'" | grep -v ^Took)" "$before"
}

@test "the commands on many tables and snapshots ask first" {
    given <<<"%w[a1 a2 b].each { |name| create name, 'f'; snapshot name, 's' + name }"
    shell >printed <<'END'
disable_all 'a.*'
n
puts "declined: #{is_enabled 'a1'}"
disable_all '.*'
y
enable_all 'b'
y
drop_all 'a.*'
y
drop_all 'z.*'
delete_all_snapshot 'sa.*'
y
puts "left: #{list} #{is_enabled 'b'} #{list_snapshots}"
END
    assert_contains "$(<printed)" 'Disable the above 2 tables (y/n)?' 'declined: true' '3 tables successfully disabled' \
        '1 tables successfully enabled' '2 tables successfully dropped' 'No tables matched the regex z.*' \
        'left: ["b"] true ["sb"]'
    refute grep ERROR printed
}

@test "namespaces hold tables and properties" {
    assert_session <<'END'
> create_namespace 'n'; list_namespace
NAMESPACE
default
hbase
n
3 row(s)
> list_namespace 'd.*'
NAMESPACE
default
1 row(s)
> describe_namespace 'n'
DESCRIPTION
{NAME => 'n'}
Quota is disabled
> create_namespace 'm', {'a' => '1'}
> alter_namespace 'm', {METHOD => 'set', 'b' => '2'}; alter_namespace 'm', {METHOD => 'unset', NAME => 'a'}
> describe_namespace 'm'
DESCRIPTION
{NAME => 'm', b => '2'}
Quota is disabled
> create 'n:t', 'f'
Created table n:t
=> Hbase::Table - n:t
> list
TABLE
n:t
1 row(s)
=> ["n:t"]
> list_namespace_tables 'n'
TABLE
t
1 row(s)
=> ["t"]
> create_namespace 'n'
ERROR: …NamespaceExistException…
> drop_namespace 'n'
ERROR: …Only empty namespaces can be removed…
> disable 'n:t'; drop 'n:t'; drop_namespace 'n'; list_namespace 'n'
NAMESPACE
0 row(s)
END
}

@test "snapshots are listed, cloned and restored, and outlive their table" {
    given_people
    assert_session <<'END'
> snapshot 't', 's'; deleteall 't', 'ada'; snapshot 't', 'later'; list_snapshots
SNAPSHOT  TABLE + CREATION TIME + TTL(Sec)
 later t (2…-…-… …:…:… +0000) FOREVER
 s t (2…-…-… …:…:… +0000) FOREVER
2 row(s)
=> ["later", "s"]
> snapshot 't', 's'
ERROR: …SnapshotExistsException…
> restore_snapshot 's'
ERROR: Table t should be disabled!
> clone_snapshot 's', 't'
ERROR: Table already exists: t!
> disable 't'; restore_snapshot 's'; is_enabled 't'
false
=> false
> enable 't'; keys 't'
keys: ada alan bob cy
> list_table_snapshots 't', 'l.*'
SNAPSHOT  TABLE + CREATION TIME + TTL(Sec)
 later t (…) FOREVER
1 row(s)
=> ["later"]
> disable 't'; drop 't'; clone_snapshot 'later', 'u'; delete_snapshot 'later'; keys 'u'
keys: alan bob cy
> list_snapshots 'l.*'
SNAPSHOT  TABLE + CREATION TIME + TTL(Sec)
0 row(s)
=> []
> restore_snapshot 's'; keys 't'
keys: ada alan bob cy
END
}

@test "a table is split as it is made" {
    printf '%s\n' m '\x01b' >splits.txt
    given <<'END'
create 'a', 'f', SPLITS => ['20', '10', '\xFF']
create 'b', 'f', SPLITS_FILE => 'splits.txt'
create 'c', 'f', {NUMREGIONS => 4, SPLITALGO => 'HexStringSplit'}
create 'd', 'f', {NUMREGIONS => 2, SPLITALGO => 'UniformSplit'}
create 'e', 'f', {NUMREGIONS => 2, SPLITALGO => 'DecimalStringSplit'}
clone_table_schema 'c', 'like'
clone_table_schema 'c', 'whole', false
END
    shell -n <<<"%w[a b c d e like whole].each { |t| puts %(#{t}: #{get_splits(t).join(' ')}) }" | grep '^[a-z]*:' >splits
    assert_lines splits 'a: 10 20 \xFF' 'b: \x01b m' 'c: 40000000 80000000 c0000000' \
        'd: \x80\x00\x00\x00\x00\x00\x00\x00' 'e: 50000000' 'like: 40000000 80000000 c0000000' 'whole: '
}

@test "truncate empties a table and enables it, and only truncate_preserve keeps its regions" {
    given_people
    assert_session <<'END'
> split 't', 'b'; truncate_preserve 't'; keys 't'; get_splits 't'
Truncating 't' table (it may take a while):
Disabling table...
Truncating table...
keys:
Total number of splits = 2
b
=> ["b"]
> put 't', 'r', 'f:q', 1; truncate 't'; keys 't'; get_splits 't'
Truncating 't' table (it may take a while):
Disabling table...
Truncating table...
keys:
Total number of splits = 1
=> []
END
}

@test "regions are split, found, merged and compacted, and hbase:meta lists them" {
    given_people
    assert_session <<'END'
> flush 't'; compact 't'; compact 't', 'f'; major_compact 't'; split 't', 'b'; compaction_state 't'
=> "NONE"
> list_regions 't'
…SERVER_NAME | REGION_NAME | START_KEY | END_KEY |…
… | t,,… |  | b | …
… | t,b,… | b |  | …
 2 rows
> locate_region 't', 'cy'
HOST  REGION
 … {ENCODED => …, NAME => 't,b,…', STARTKEY => 'b', ENDKEY => ''}
1 row(s)
> scan 'hbase:meta', {ROWPREFIXFILTER => 't,', COLUMNS => 'info:regioninfo'}
ROW  COLUMN+CELL
 t,,…. column=info:regioninfo, timestamp=1, value={ENCODED => …, STARTKEY => '', ENDKEY => 'b'}
 t,b,…. column=info:regioninfo, timestamp=1, value={ENCODED => …, STARTKEY => 'b', ENDKEY => ''}
2 row(s)
> put 'hbase:meta', 'r', 'info:q', 1
ERROR: …hbase:meta can only be read
> merge_region 'x', 'y'
ERROR: …there is no region 'x'; list_regions shows their names
> major_compact 't', 'z'
ERROR: …NoSuchColumnFamilyException…
END
    regions=$(grep -oP '(?<=value=\{ENCODED => )\w+' printed | sed "s/.*/'&'/" | paste -sd,)
    assert_session <<END
> merge_region $regions; get_splits 't'
Total number of splits = 1
=> []
> keys 't'
keys: ada alan bob cy
END
}

@test "properties and READONLY survive a restart, a backup and a clone" {
    given <<'END'
create_namespace 'n', {'owner' => 'ada'}
create 'n:t', {NAME => 'f', REPLICATION_SCOPE => 1, METADATA => {'a' => '1'}, CONFIGURATION => {'b.c' => '2'}},
    {METADATA => {'d' => '3'}, CONFIGURATION => {'e.f' => '4'}}
put 'n:t', 'r', 'f:q', 'v'
alter 'n:t', READONLY => 'true'
snapshot 'n:t', 's'
clone_snapshot 's', 'n:clone'
END
    cellfs backup "$STORE" copy
    for STORE in "$STORE" "$WORK/copy"; do
        for table in n:t n:clone; do
            assert_session <<END
> describe_namespace 'n'
DESCRIPTION
{NAME => 'n', owner => 'ada'}
Quota is disabled
> describe '$table'
Table $table is ENABLED
$table, {TABLE_ATTRIBUTES => {READONLY => 'true', METADATA => {'d' => '3', 'e.f' => '4'}}}
COLUMN FAMILIES DESCRIPTION
{NAME => 'f', … REPLICATION_SCOPE => '1', … METADATA => {'a' => '1'}, CONFIGURATION => {'b.c' => '2'}}
1 row(s)
Quota is disabled
> put '$table', 'new', 'f:q', 'v'; deleteall '$table', 'r'; keys '$table'
ERROR: …read…only…
ERROR: …read…only…
keys: r
END
        done
    done
    assert_session <<'END'
> alter_async 'n:t', READONLY => false; put 'n:t', 'new', 'f:q', 'v'; keys 'n:t'
keys: new r
END
}

@test "status, version, whoami, show_filters and help answer" {
    given_people
    assert_session <<END
> status
1 active master, 0 backup masters, 1 servers, 0 dead, 1.0000 average load
> version
2.6…, cellfs …
> whoami
$(id -un) (auth:SIMPLE)
    groups: $(id -gn)
> status 'odd'; help 'odd'
ERROR: line 4: …'summary', 'simple' or 'detailed'
ERROR: line 4: there is no command 'odd'…
END
    run -0 shell -n <<<"status 'simple'; show_filters"
    assert_line '1 live servers'
    assert_line SingleColumnValueFilter
    assert_line PrefixFilter

    shell -n <<<help | awk '/^  [a-z]/ { print $1 }' >commands
    assert grep -qx scan commands
    sed "s/.*/help '&'/" commands | shell -n >examples
    assert grep -q "hbase> scan '" examples
    grep -oP '(?<=\x60)\w+(?=\x60)' "$BATS_TEST_DIRNAME/../../docs/shell.md" >documented
    refute grep -vxFf documented commands
}

@test "the commands for peers point to replicate" {
    run -1 shell -n <<<"add_peer '1'"
    assert_output --partial 'cellfs replicate'
}
