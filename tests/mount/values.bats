#!/usr/bin/env bats
# What a cell holds: lines, binary values, and the size limit.

load helpers

LIMIT=$((64 << 20))

value_of() {
    jq -c --arg column "$1" '.[$column]' "$R/.json"
}

@test "a file reads back byte for byte, from memory and from disk" {
    mkdir expected
    n=0
    for format in '' '\n' '\n\n' 'a' 'a\n' 'a\n\n' 'a\nb\n' 'a\r\n' 'a\tb\n' ' a \n' '\0' 'a\0b\n' \
        '\xff\n' '\xef\xbb\xbfa\n' 'zhōng\n'; do
        n=$((n + 1))
        printf %b "$format" | tee "expected/f:$n" >"$R/f:$n"
    done
    head -c 3000000 /dev/urandom | tee expected/f:random >"$R/f:random"
    diff -r expected "$R"
    remount
    diff -r expected "$R"
    assert_equal "$(cd "$R" && stat -c '%n %s' ./*)" "$(cd expected && stat -c '%n %s' ./*)"
}

@test "the value of one line of text is that line" {
    echo bob >"$R/f:line"
    printf bob >"$R/f:bare"
    printf 'a\tō\n' >"$R/f:tab"
    assert_equal "$(value_of f:line)" '"bob"'
    assert_equal "$(value_of f:bare)" '"bob"'
    assert_equal "$(value_of f:tab)" '"a\tō"'
    echo 'if f:line bob; if f:bare bob; put f:seen yes' >"$R/.mutate"
}

@test "anything else keeps its newline in the value" {
    echo >"$R/f:blank"
    printf 'a\nb\n' >"$R/f:two"
    printf 'a\r\n' >"$R/f:crlf"
    printf '\xff\n' >"$R/f:binary"
    assert_equal "$(value_of f:blank)" '"\n"'
    assert_equal "$(value_of f:two)" '"a\nb\n"'
    assert_equal "$(value_of f:crlf)" '"a\r\n"'
    assert_equal "$(value_of f:binary)" '{"base64":"/wo="}'
}

@test "text from .put and .mutate reads as a line, and other values exactly" {
    put a f:name ann
    echo 'put f:name bob' >"$R/.mutate"
    assert_equal "$(cat "$T"/*/f:name)" $'ann\nbob'
    put r f:two 'a\nb'
    put r f:binary '\xff'
    put r f:empty ''
    assert_bytes "$R/f:two" 'a\nb'
    assert_bytes "$R/f:binary" '\xff'
    assert_bytes "$R/f:empty" ''
}

@test "appends join the bytes of the file, whether or not it is a line" {
    printf a >>"$R/f:a"
    echo b >>"$R/f:a"
    assert_equal "$(value_of f:a)" '"ab"'
    echo c >>"$R/f:a"
    assert_equal "$(value_of f:a)" '"ab\nc\n"'
    remount
    assert_history "$R/f:a" a ab $'ab\nc'
}

@test "LINES=FALSE makes the file and the value the same" {
    echo 'f LINES=FALSE' >"$T/.schema"
    echo bob >"$R/f:saved"
    put r f:put bob
    assert_lines "$R/f:saved" bob
    assert_equal "$(value_of f:saved)" '"bob\n"'
    assert_bytes "$R/f:put" bob
}

@test "a write past the end leaves zeros between" {
    printf ab >"$R/f:a"
    printf z | dd of="$R/f:a" bs=1 seek=5 conv=notrunc status=none
    cmp "$R/f:a" <(printf 'ab\0\0\0z')
}

@test "a value of 64 MiB is kept, and cannot be appended to" {
    seq 9000000 >big
    truncate -s "$LIMIT" big
    cp big "$R/f:a"
    assert_errno EFBIG 'os.write(os.open(args[0], os.O_WRONLY | os.O_APPEND), b"x")' "$R/f:a"
    assert_write_fails EFBIG "$R/.mutate" 'append f:a x'
    remount
    cmp big "$R/f:a"
    assert_versions "$R/f:a" 1
}

@test "a save over 64 MiB fails at the write, and the old value stays" {
    echo old >"$R/f:a"
    truncate -s $((LIMIT + 1)) big
    run -1 dd if=big of="$R/f:a" bs=1M
    assert_output --regexp 'error writing .*File too large'
    assert_last_error /default/t/r/f:a '64 MiB'
    refute truncate -s $((LIMIT + 1)) "$R/f:a"
    assert_history "$R/f:a" old
    assert_size "$R/f:a" 4
}

@test "a new cell over 64 MiB is not made" {
    truncate -s $((LIMIT + 1)) big
    refute dd if=big of="$R/f:a" bs=1M
    assert_absent "$R/f:a"
    assert_listing "$R"
}

@test "a value over 64 MiB in .put is refused" {
    echo old >"$R/f:a"
    { printf 'r\tf:a\t' && repeat x $((LIMIT + 1)) && echo; } >big
    refute cp big "$T/.put"
    assert_last_error '64 MiB'
    assert_history "$R/f:a" old
}
