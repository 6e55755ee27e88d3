#!/usr/bin/env bats
# The control names of a table and of the whole mount.

load helpers

# assert_family NAME SETTING...
assert_family() {
    local line setting
    line=$(grep "^$1 " "$T/.schema")
    for setting in "${@:2}"; do
        assert_contains "$line " " $setting "
    done
}

@test ".put makes rows, and takes timestamps and escapes" {
    printf '%s\t%s\t%s\n' a f:x plain 'b\tc' 'g:\x00' '1\t2\n3\\4\x41' >"$T/.put"
    put a f:x 100 earlier
    assert_listing "$T" a b%09c r
    assert_history "$T/a/f:x" earlier plain
    assert_bytes "$T/b%09c/g:%00" '1\t2\n3\\4A'
}

@test ".put applies each line as it arrives, and the last at close" {
    py '
fd = os.open(args[0] + "/.put", os.O_WRONLY)
os.write(fd, b"a\tf:x\tone\nb\tf:x\tt")
assert os.listdir(args[0]) == ["a", "r"]
os.write(fd, b"wo")
os.close(fd)' "$T"
    assert_lines "$T/a/f:x" one
    assert_lines "$T/b/f:x" two
}

@test ".put keeps every line for one cell as a version" {
    printf 'r\tf:a\t%s\n' one two three >"$T/.put"
    assert_history "$R/f:a" one two three
}

@test ".put takes a byte order mark, CRLF and blank lines, in writes of any size" {
    printf '\xef\xbb\xbfa\tf:x\tō\r\n\r\n\nb\tf:x\ttwo\r\n' >input
    for size in 1 4096; do
        ctl truncate
        dd if=input of="$T/.put" bs="$size"
        assert_listing "$T" a b
        assert_lines "$T/a/f:x" ō
        assert_lines "$T/b/f:x" two
    done
}

@test "a family appears on first use, and keeps everything" {
    assert_bytes "$T/.schema" ''
    echo x >"$R/f:a"
    assert_family f VERSIONS=ALL TTL=FOREVER COMPRESSION=LZ4 KEEP_DELETED_CELLS=TRUE \
        KEEP_DELETED_FOR=604800
}

@test ".schema adds and alters, and leaves what is not named" {
    echo 'f VERSIONS=3 TTL=86400' >"$T/.schema"
    echo 'g COMPRESSION=NONE' >"$T/.schema"
    echo 'f VERSIONS=2' >"$T/.schema"
    crash_and_remount
    assert_family f VERSIONS=2 TTL=86400 COMPRESSION=LZ4
    assert_family g VERSIONS=ALL COMPRESSION=NONE
}

@test "one table's .schema can be written to another's" {
    printf 'f VERSIONS=3\ng LINES=FALSE\n' >"$T/.schema"
    mkdir "$MNT/default/u"
    cp "$T/.schema" "$MNT/default/u/.schema"
    assert_lines "$MNT/default/u/.schema" "$(<"$T/.schema")"
}

@test "VERSIONS limits the history" {
    echo 'f VERSIONS=2' >"$T/.schema"
    for value in one two three; do
        echo "$value" >"$R/f:a"
    done
    assert_history "$R/f:a" two three
    ctl major_compact
    assert_history "$R/f:a" two three
}

@test "TTL hides old cells, but for MIN_VERSIONS" {
    put r f:a 100 ancient
    put r g:a 100 ancient
    echo fresh >"$R/f:b"
    assert_size "$R/f:a" 8
    printf 'f TTL=86400\ng TTL=86400 MIN_VERSIONS=1\n' >"$T/.schema"
    assert_listing "$R" f:b g:a
    assert_absent "$R/f:a"
}

@test "without KEEP_DELETED_CELLS, rm leaves no history" {
    echo 'f KEEP_DELETED_CELLS=FALSE' >"$T/.schema"
    echo x >"$R/f:a"
    rm "$R/f:a"
    assert_listing "$R/.versions"
}

@test "flush and the compactions merge files, and change no answer" {
    for value in one two three; do
        put s f:a "$value"
        assert [ "$(stat_of "$T" memtable_bytes)" -gt 0 ]
        ctl flush
        assert_equal "$(stat_of "$T" memtable_bytes)" 0
    done
    ctl compact
    assert_history "$T/s/f:a" one two three
    ctl major_compact
    assert [ "$(stat_of "$MNT" compactions)" -gt 0 ]
    assert_equal "$(stat_of "$T" files)" 2 # One for f, and one for the empty row.
    assert_history "$T/s/f:a" one two three
}

@test "a disabled table refuses reads and writes until it is enabled" {
    echo x >"$R/f:a"
    ctl disable
    refute cat "$R/f:a"
    refute put r f:a y
    assert_last_error disabled enable
    remount
    assert_equal "$(head -n 1 "$T/.ctl")" disabled
    refute cat "$T/.count"
    ctl enable
    assert_equal "$(head -n 1 "$T/.ctl")" enabled
    assert_history "$R/f:a" x
}

@test "truncate empties one table, and keeps its schema" {
    echo 'f VERSIONS=3' >"$T/.schema"
    put a f:a flushed
    ctl flush
    put b f:a logged
    cp -r "$T" "$MNT/default/u"
    ctl truncate
    crash_and_remount
    assert_listing "$T"
    assert_family f VERSIONS=3
    assert_lines "$MNT/default/u/.count" 2
}

@test "purge erases kept deleted cells, from the disk too" {
    echo 'f COMPRESSION=NONE' >"$T/.schema"
    echo top-secret >"$R/f:gone"
    put r f:a 100 one
    put r f:a 200 two
    ctl flush
    rm "$R/f:gone"
    grep -rq top-secret "$STORE"
    ctl purge
    assert_listing "$R/.versions" f:a
    assert_history "$R/f:a" one two
    run -1 grep -rl top-secret "$STORE"
}

@test "drop_family removes a family and its cells for good" {
    echo x >"$R/f:a"
    echo old >"$R/g:a"
    assert_size "$R/g:a" 4
    ctl drop_family g
    assert_absent "$R/g:a"
    assert_equal "$(cut -d ' ' -f 1 "$T/.schema")" f
    echo new >"$R/g:b"
    crash_and_remount
    assert_listing "$R" f:a g:b
}

@test ".count and .keys cover the rows that have cells" {
    assert_lines "$T/.count" 0
    assert_bytes "$T/.keys" ''
    put b f:a x
    put b g:a x
    put a/1 g:a x
    assert_lines "$T/.count" 2
    assert_lines "$T/.keys" a%2F1 b
}

@test ".keys is the table as it was when opened" {
    seq -f $'%05g\tf:a\tx' 30000 >"$T/.put"
    exec 8<"$T/.keys"
    put zzz f:a x
    rm "$T/30000/f:a"
    ctl major_compact
    cat <&8 >keys
    exec 8<&-
    seq -f %05g 30000 | cmp - keys
}

@test ".stats has name-value lines, which follow the work done" {
    for directory in "$MNT" "$T"; do
        run -1 grep -Ev '^[a-z_]+ [0-9]+$' "$directory/.stats"
        before=$(stat_of "$directory" writes)
        put r f:a x
        assert [ "$(stat_of "$directory" writes)" -gt "$before" ]
    done
}

@test ".help in each directory names its controls" {
    echo x >"$R/f:a"
    assert_contains "$(<"$MNT/.help")" .errors .stats
    assert_contains "$(<"$MNT/default/.help")" namespace
    assert_contains "$(<"$T/.help")" .put .schema .ctl .stats .count .keys milliseconds
    assert_contains "$(<"$R/.help")" .versions .key .json .incr .mutate
    assert_contains "$(<"$R/.versions/.help")" history
    assert_contains "$(<"$R/.versions/f:a/.help")" timestamp
}

@test "controls are never listed, even after use" {
    cat "$MNT/"{.errors,.help} "$T/"{.count,.schema} "$R/"{.key,.incr/f:n} >/dev/null
    assert_equal "$(find "$MNT" -mindepth 1 -printf '%P\n')" $'default\ndefault/t\ndefault/t/r'
}

@test ".errors has the latest refusals, each with its time and path" {
    assert_absent "$R/f:missing"
    assert_bytes "$MNT/.errors" ''
    refute mkdir "$MNT/bad-"{1..300}
    assert_regex "$(tail -n 1 "$MNT/.errors")" '^[0-9]{4}-[0-9-]{5}T[0-9:]{8}[^ ]* /bad-300: .+; .+'
    refute grep -q '/bad-1:' "$MNT/.errors"
}
