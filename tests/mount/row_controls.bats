#!/usr/bin/env bats
# A row's control names: .versions, .key, .json, .incr and .mutate.

load helpers

mutate() {
    echo "$1" >"$R/.mutate"
}

@test ".versions has a directory for each column, and a file for each version" {
    put r f:a 200 two
    put r f:a 100 one
    put r g:b 300 other
    assert_listing "$R/.versions" f:a g:b
    assert_equal "$(versions_of "$R/f:a")" $'100\n200'
    assert_lines "$R/.versions/f:a/100" one
    assert_absent "$R/.versions/f:a/150"
    assert_lines "$R/f:a" two
}

@test "writing a version puts at that timestamp" {
    put r f:a 200 two
    echo one >"$R/.versions/f:a/100"
    assert_lines "$R/f:a" two
    echo TWO >"$R/.versions/f:a/200"
    assert_history "$R/f:a" one TWO
    echo first >"$R/.versions/f:new/5"
    assert_lines "$R/f:new" first
}

@test "removing a version shows the one before, and keeps it as deleted" {
    put r f:a 100 one
    put r f:a 200 two
    rm "$R/.versions/f:a/200"
    assert_lines "$R/f:a" one
    assert_equal "$(versions_of "$R/f:a")" $'100\n200.deleted'
    assert_open_fails EACCES "$R/.versions/f:a/200.deleted"
    refute rm "$R/.versions/f:a/200.deleted"
    ctl major_compact
    assert_history "$R/f:a" one 'two (deleted)'
}

@test "a put after a delete shows, whatever its timestamp" {
    put r f:a 200 two
    rm "$R/f:a"
    put r f:a 100 one
    assert_lines "$R/f:a" one
}

@test ".key holds the key's exact bytes" {
    mkdir "$T/a%00%FF%0A"
    cmp "$T/a%00%FF%0A/.key" <(printf 'a\0\xff\n')
}

@test ".json holds the newest cells as one object" {
    put r f:a 100 old
    put r f:a 200 'say "ō"\\\t\x01'
    put r g:b '\xff\x00'
    put r g:gone x
    rm "$R/g:gone"
    assert_equal "$(jq -c . "$R/.json")" '{"row":"r","f:a":"say \"ō\"\\\t\u0001","g:b":{"base64":"/wA="}}'
    assert_equal "$(wc -l <"$R/.json")" 1
}

@test ".incr adds to a counter, which is a line of text" {
    assert_lines "$R/.incr/f:n" 0
    assert_absent "$R/f:n"
    echo 5 >"$R/.incr/f:n"
    printf -- -7 >"$R/.incr/f:n"
    assert_lines "$R/.incr/f:n" -2
    assert_history "$R/f:n" 5 -2
    echo 41 >"$R/f:n"
    echo 1 >"$R/.incr/f:n"
    assert_lines "$R/f:n" 42
}

@test ".incr answers a write with that increment's result" {
    exec 8<>"$R/.incr/f:n"
    echo 5 >&8
    echo 100 >"$R/.incr/f:n"
    read -r result <&8
    exec 8>&-
    assert_equal "$result" 5
}

@test "a counter of 8 bytes keeps its form, and is the default where families are declared" {
    printf '\0\0\0\0\0\0\0\xff' >"$R/f:n"
    echo 1 >"$R/.incr/f:n"
    cmp "$R/f:n" <(printf '\0\0\0\0\0\0\1\0')
    assert_lines "$R/.incr/f:n" 256
    echo OPEN=FALSE >"$T/.schema"
    echo 2 >"$R/.incr/f:new"
    cmp "$R/f:new" <(printf '\0\0\0\0\0\0\0\2')
}

@test ".mutate applies a line's statements together" {
    mutate 'put f:state new; put f:cart full; put f:log start-'
    mutate 'if f:state new; put f:state paid; incr f:n 1; append f:log "a b"; delete f:cart'
    assert_lines "$R/.json" '{"row":"r","f:log":"start-a b","f:n":"1","f:state":"paid"}'
}

@test "a failed condition is ECANCELED, and changes nothing" {
    mutate 'put f:state paid'
    assert_write_fails ECANCELED "$R/.mutate" 'put f:b x; if f:state new; put f:state lost'
    assert_last_error 'condition failed' "f:state is 'paid'"
    assert_write_fails ECANCELED "$R/.mutate" 'if-absent f:state; put f:b x'
    assert_write_fails ECANCELED "$R/.mutate" 'if f:none x; put f:b x'
    assert_listing "$R" f:state
    assert_history "$R/f:state" paid
    mutate 'if-absent f:b; put f:b x'
    assert_lines "$R/f:b" x
}

@test ".mutate deletes a column, a family or the row" {
    mutate 'put f:a 1; put f:b 2; put g:a 3; put h:a 4'
    mutate 'delete f:a'
    assert_listing "$R" f:b g:a h:a
    mutate 'delete g'
    assert_listing "$R" f:b h:a
    mutate delete
    assert_listing "$T"
}

@test ".mutate takes quoted values and several lines" {
    printf '%s\n' 'put f:a "x; y"' 'put f:empty ""' '' 'incr f:n' 'incr f:n 2' >"$R/.mutate"
    assert_lines "$R/f:a" 'x; y'
    assert_bytes "$R/f:empty" ''
    assert_history "$R/f:n" 1 3
}
