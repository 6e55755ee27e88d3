#!/usr/bin/env bats
# Bad input fails at once, says why in /.errors, and leaves what was there.

load helpers

setup() {
    prepare_test
    mount_store
    mkdir "$T" "$R"
    echo kept >"$R/f:a"
    BEFORE=$(describe_store)
}

describe_store() {
    find "$MNT" "$R/.versions"
    cat "$R/.json" "$T/.schema" "$T/.ctl"
}

assert_unchanged() {
    assert_equal "$(describe_store)" "$BEFORE"
}

# refuses_line FILE LINE PART...: echo fails with EINVAL, and /.errors has the path and each PART.
refuses_line() {
    run -1 write_line "$1" "$2"
    assert_output --partial 'write error: Invalid argument'
    assert_last_error "${1#"$MNT"}: " "${@:3}"
}

write_line() {
    echo "$2" >"$1"
}

@test "illegal names of namespaces and tables" {
    for name in 'a b' a-b a.b "$(repeat n 300)"; do
        refute mkdir "$MNT/$name"
        assert_last_error 'cannot name a namespace' 'letters, digits'
    done
    refute mkdir "$MNT/hbase"
    assert_last_error reserved
    for name in 'a b' -a .a a%41 $'\xff' $'a\nb'; do
        refute mkdir "$MNT/default/$name"
        assert_last_error /default/ 'cannot name a table'
    done
    refute mkdir "$MNT/default/a:b"
    assert_last_error 'no colon'
    refute mv "$T" "$MNT/default/a b"
    assert_last_error 'cannot name a table'
    assert_unchanged
}

@test "a row name that starts with a dot" {
    assert_errno EINVAL 'os.mkdir(args[0])' "$T/.git"
    assert_last_error /default/t/.git %2E
    assert_unchanged
}

@test "illegal families" {
    for name in :a a%2Fb:c a%01:c %2Ef:a "$(repeat f 300):a"; do
        refute touch "$R/$name"
        assert_last_error family
    done
    assert_unchanged
}

@test "an unknown family where families are declared" {
    echo OPEN=FALSE >"$T/.schema"
    BEFORE=$(describe_store)
    assert_open_fails EINVAL "$R/g:a"
    assert_last_error /default/t/r/g:a family .schema
    refuses_line "$T/.put" $'r\tg:a\tx' family
    refuses_line "$R/.mutate" 'put f:a lost; put g:a x' family
    refute write_line "$R/.incr/g:n" 1
    refute mv "$R/f:a" "$R/g:a"
    assert_unchanged
}

@test "files above rows, directories within them, links and pipes" {
    for directory in "$MNT" "$MNT/default" "$T"; do
        refute touch "$directory/file"
        assert_last_error 'files belong in a row'
    done
    refute mkdir "$R/f:dir"
    assert_last_error 'not directories'
    refute ln -s f:a "$R/f:symlink"
    refute ln "$R/f:a" "$R/f:link"
    refute mkfifo "$R/f:pipe"
    assert_last_error f:pipe 'only ordinary files'
    assert_unchanged
}

@test "bad lines in .put" {
    refuses_line "$T/.put" 'r f:a spaces' 'r f:a spaces' 'too few fields'
    refuses_line "$T/.put" $'r\tf:a\t1\tx\t-\textra' 'too many fields'
    refuses_line "$T/.put" $'r\tf:a\tnoon\tx' "'noon' is no timestamp"
    refuses_line "$T/.put" $'r\tf:a\t-1\tx' 'no timestamp'
    refuses_line "$T/.put" $'r\tname\tx' FAMILY:QUALIFIER
    refuses_line "$T/.put" $'\tf:a\tx' 'row key is empty'
    refuses_line "$T/.put" $'r\tf:a\tC:\\dir' escape
    refuses_line "$T/.put" $'r\tf:a\tcaf\xe9' 'not UTF-8' iconv
    assert_unchanged
}

@test ".put applies the lines before a bad one, and none after" {
    { seq -f $'a%g\tf:a\tx' 5000 && echo oops && seq -f $'b%g\tf:a\tx' 50000; } >input
    refute cp input "$T/.put"
    assert_last_error 'line 5001' oops 'lines before it were applied'
    assert_lines "$T/.count" 5001
}

@test "a bad last line without a newline fails the close" {
    printf oops >input
    refute cp input "$T/.put"
    assert_last_error oops
    assert_unchanged
}

@test "UTF-16 in .put" {
    printf 'r\tf:a\tlost\r\n' | iconv -t UTF-16 >input
    refute cp input "$T/.put"
    assert_last_error UTF-8
    assert_unchanged
}

@test "bad lines in .mutate" {
    refuses_line "$R/.mutate" 'put f:a lost; frob f:a' "'frob' is no change" 'use if,'
    refuses_line "$R/.mutate" 'put f:a two words' 'put COLUMN VALUE' quotes
    refuses_line "$R/.mutate" 'put f:a "open' 'never closed'
    refuses_line "$R/.mutate" 'put name x' FAMILY:QUALIFIER
    refuses_line "$R/.mutate" 'incr f:n many' "'many' is no amount"
    refuses_line "$R/.mutate" 'put f:b lost; incr f:a' "'kept' is no counter"
    assert_unchanged
}

@test "a refused change makes no family" {
    refute write_line "$R/.mutate" 'if f:a other; put g:a x'
    refute write_line "$R/.mutate" 'put h:a x; incr f:a'
    assert_unchanged
}

@test "bad amounts and counters in .incr" {
    for amount in five 1.5 '1 2' 9223372036854775808; do
        refuses_line "$R/.incr/f:n" "$amount" "'$amount' is no amount"
    done
    refuses_line "$R/.incr/f:a" 1 "'kept' is no counter"
    refute cat "$R/.incr/f:a"
    assert_unchanged
}

@test "a counter does not overflow" {
    echo 9223372036854775807 >"$R/f:n"
    refute write_line "$R/.incr/f:n" 1
    assert_last_error 'does not fit'
    assert_history "$R/f:n" 9223372036854775807
}

@test "bad lines in .schema" {
    refuses_line "$T/.schema" 'f VERSIONS=0' "VERSIONS cannot be '0'" 'or ALL'
    refuses_line "$T/.schema" 'f VERSIONS=3 COLOUR=red' "no setting 'COLOUR'" TTL
    refuses_line "$T/.schema" 'f VERSIONS = 3' 'no blanks around ='
    refuses_line "$T/.schema" 'f TTL 86400' "'TTL' is not NAME=VALUE"
    refuses_line "$T/.schema" 'f TTL=30d' 'number of seconds'
    refuses_line "$T/.schema" 'f BLOCKSIZE=big' 'number of bytes, or of K'
    refuses_line "$T/.schema" 'TTL=86400' 'TTL is a setting of a family'
    refuses_line "$T/.schema" 'f max_filesize=1G' 'MAX_FILESIZE is a setting of the whole table'
    refuses_line "$T/.schema" 'f, TTL=86400' 'leave the comma out'
    refuses_line "$T/.schema" 'g COMPRESSION=RAR' LZ4
    refuses_line "$T/.schema" 'f VERSIONS=1 MIN_VERSIONS=2' 'MIN_VERSIONS above VERSIONS'
    refuses_line "$T/.schema" 'DURABILITY=MAYBE' FSYNC_WAL
    refuses_line "$T/.schema" 'a/b VERSIONS=1' 'cannot name a family'
    assert_unchanged
}

@test "a ttl with nothing to write, and a row's control on a table, say what to do" {
    refuses_line "$R/.mutate" 'ttl 60' 'its own line' .schema
    assert_open_fails EINVAL "$T/.mutate"
    assert_last_error 'use ROW/.mutate' 'mkdir ROW'
    assert_unchanged
}

@test "bad lines in .ctl" {
    refuses_line "$T/.ctl" explode "'explode' is no command" major_compact
    refuses_line "$T/.ctl" 'truncate r' 'nothing more'
    refuses_line "$T/.ctl" drop_family 'drop_family FAMILY'
    refute ctl drop_family nope
    assert_last_error nope
    assert_unchanged
}

@test "bad names of versions" {
    for name in yesterday -5 99999999999999999999; do
        refute write_line "$R/.versions/f:a/$name" x
        assert_last_error "$name" milliseconds
    done
    refute write_line "$R/.versions/f:a/1700000000" x
    assert_last_error seconds 'add 000'
    assert_unchanged
}

@test "controls used the wrong way" {
    for file in "$MNT/.errors" "$T/.count" "$R/.key" "$R/.json"; do
        refute write_line "$file" x
        assert_last_error "${file#"$MNT"}" 'can only be read'
    done
    for file in "$T/.put" "$R/.mutate"; do
        refute cat "$file"
        assert_last_error "${file#"$MNT"}" 'can only be written'
    done
    refute rm "$T/.schema"
    assert_last_error 'cannot be removed'
    refute mv "$R/.json" "$R/f:b"
    refute mv "$R/f:a" "$R/.mutate"
    assert_unchanged
}
