#!/usr/bin/env bats
# How keys and qualifiers, which are any bytes, are spelled as file names.

load helpers

@test "a listing escapes what a row's name cannot hold" {
    rmdir "$R"
    for key in '\x01' '\n' '%41' '%~' '.hidden' '100%' 'a b' 'a.~' 'a/b' 'a\\b' '\x7f' '杭州' '\xff'; do
        put "$key" f:a x
    done
    names=(%01 %0A %2541 %25~ %2Ehidden 100% 'a b' a.~ a%2Fb a%5Cb %7F 杭州 %FF)
    assert_listing "$T" "${names[@]}"
    assert_lines "$T/.keys" "${names[@]}"
    assert_bytes "$T/%2541/.key" '%%41'
    assert_bytes "$T/%2Ehidden/.key" .hidden
    assert_bytes "$T/a%2Fb/.key" a/b
}

@test "a listing escapes what a cell's name cannot hold" {
    for column in f: 'f:\x00' f:.dot f:a/b f:a:b 'f:a~' 'f:~a' 'f:\xc3'; do
        put r "$column" x
    done
    assert_listing "$R" f: f:%00 f:.dot f:a%2Fb f:a:b f:a%7E f:~a f:%C3
    assert_history "$R/f:a%7E" x
    assert_absent "$R/f:a~"
}

@test "every byte survives in a key and in a qualifier" {
    rmdir "$R"
    py 'for b in range(256): print(f"\\x{b:02x}\tf:\\x{b:02x}\t{b}")' >"$T/.put"
    py '
rows = os.listdir(args[0])
assert len(rows) == 256, rows
for byte, row in enumerate(rows):
    os.chdir(f"{args[0]}/{row}")
    assert open(".key", "rb").read() == bytes([byte]), row
    (cell,) = os.listdir()
    assert open(cell).read() == open(f"f:%{byte:02x}").read() == f"{byte}\n", cell' "$T"
}

@test "the keys . and .. are ordinary rows" {
    mkdir "$T/%2E" "$T/%2e%2e"
    assert_listing "$T" %2E %2E. r
    assert_bytes "$T/%2E./.key" ..
}

@test "every spelling of a key is the same row" {
    mkdir "$T/\\x41%2fb"
    assert_listing "$T" A%2Fb r
    echo one >"$T/A%2Fb/f:a"
    echo two >"$T/%41\\x2Fb/f:%61"
    assert_history "$T/A%2fb/f:a" one two
    refute mkdir "$T/%41%2F%62"
}

@test "HBase's \\xNN is understood in row keys only" {
    echo x >"$R/f:\\x41"
    assert_listing "$R" f:%5Cx41
}

@test "a change under one spelling shows under the others" {
    echo x >"$R/f:a"
    assert_size "$R/f:a" 2
    assert_size "$R/f:%61" 2
    echo longer >"$R/f:%61"
    assert_size "$R/f:a" 7
    rm "$R/f:%61"
    assert_absent "$R/f:a"
    rmdir "$T/%72"
    assert_absent "$R"
}

@test "a rename under one spelling shows under the others" {
    echo x >"$R/f:a"
    mv "$R/f:%61" "$R/f:%62"
    assert_absent "$R/f:a"
    assert_lines "$R/f:b" x
    mv "$T/%72" "$T/%73"
    assert_listing "$T" s
    assert_lines "$T/s/f:b" x
    assert_absent "$R"
}

@test "a name of 255 bytes is listed whole" {
    key=$(repeat k 255)
    mkdir "$T/$key"
    assert_listing "$T" "$key" r
}

@test "longer keys are listed short, and open by either name" {
    rmdir "$R"
    start=$(repeat k 300)
    put "${start}1" f:a one
    put "${start}2" f:a two
    mapfile -t names < <(list "$T")
    assert_lines "$T/.keys" "${names[@]}"
    assert_regex "${names[0]}" '^k+%~[0-9A-F]+$'
    assert [ "${#names[0]}" -le 255 ]
    remount
    assert_lines "$T/${names[1]}/f:a" two
    assert_lines "$T/${start}1/f:a" one
    assert_bytes "$T/${names[0]}/.key" "${start}1"
    rm -r "${T:?}/${names[0]}"
    assert_listing "$T" "${names[1]}"
}

@test "a long qualifier is listed short, as whole characters, and saves by either name" {
    column=f:x$(repeat 杭 120)
    echo one >"$R/$column"
    name=$(list "$R")
    assert_regex "$name" '^f:x(杭)+%~[0-9A-F]+$'
    assert [ "$(printf %s "$name" | wc -c)" -le 255 ]
    remount
    echo two >"$R/$name"
    assert_history "$R/$column" one two
}

@test "an unknown shortened name cannot be created" {
    refute mkdir "$T/key%~0123456789ABCDEF"
    assert_last_error 'give it in full'
    assert_open_fails EINVAL "$R/f:a%~0123456789ABCDEF"
    assert_listing "$T" r
    assert_listing "$R"
}

@test "keys and qualifiers hold up to 32,767 bytes" {
    rmdir "$R"
    longest=$(repeat k 32767)
    put "$longest" "f:$longest" x
    assert_write_fails EFBIG "$T/.put" "${longest}k"$'\tf:a\tx'
    assert_last_error 'row key of 32768 bytes' 32767
    assert_write_fails EFBIG "$T/.put" $'r\tf:'"${longest}k"$'\tx'
    assert_last_error 'qualifier of 32768 bytes' 32767
    remount
    assert_lines "$T/.count" 1
    assert_bytes "$T"/k*/.key "$longest"
    assert_lines "$T"/k*/f:k* x
}

@test "namespaces, tables and families take the names that HBase does" {
    mkdir -p "$MNT/Shop_2/_a.b-c/r" "$MNT/商店/订单"
    echo x >"$MNT/Shop_2/_a.b-c/r/my family-1.é:q"
    remount
    assert_listing "$MNT" Shop_2 default 商店
    assert_listing "$MNT/商店" 订单
    assert_listing "$MNT/Shop_2/_a.b-c/r" 'my family-1.é:q'
}
