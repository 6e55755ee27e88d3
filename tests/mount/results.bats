#!/usr/bin/env bats
# A query's result as a directory, and its files as streams.

load helpers

# fill COUNT [VALUE]: rows from 00001 on, with their number in f:n and VALUE in f:v.
fill() {
    seq "$1" | awk -v value="${2:-x}" '{ printf "%05d\tf:n\t%d\n%05d\tf:v\t%s\n", $1, $1, $1, value }' >"$T/.put"
}

# Makes a result, SLOW, that would take many minutes to scan.
fill_for_slow_scan() {
    fill 50000 "$(repeat a 22)!"
    SLOW="$T/.where/f:v~^(a+)+\$"
}

is_waiting_in() {
    [[ -n $(find "/proc/$1/fd" -lname "$2*") && $(ps -o stat= -p "$1") == [SD]* ]]
}

is_idle() {
    ! ps -L -o stat= -p "$1" | grep R >/dev/null
}

@test "a result lists rows and cells, and hides the rest" {
    fill 20
    echo draft >"$T/00010/.loose"
    result=$T/.prefix/0001/.limit/2/.columns/f:n
    assert_lines <(find "$result" -type f -printf '%P %s\n') '00010/f:n 3' '00011/f:n 3'
    assert_lines "$result/00011/f:n" 11
    assert_lines "$result/00011/.json" '{"row":"00011","f:n":"11"}'
    for name in 00009 00012 00010/f:v 00010/.loose r; do
        assert_absent "$result/$name"
    done
}

@test "a result's cells are what its filter makes of them" {
    fill 3
    assert_listing "$T/.filter/FirstKeyOnlyFilter()/00002" f:n
    assert_absent "$T/.filter/FirstKeyOnlyFilter()/00002/f:v"
    assert_absent "$T/.filter/PageFilter(2)/00003"
    assert_size "$T/.filter/KeyOnlyFilter()/00002/f:v" 0
}

@test "diff -r and cp -r work on the past" {
    put r f:a 1000 old
    put r f:b 1000 same
    diff -r "$T/.at/1000/r" "$R"
    echo new >"$R/f:a"
    echo more >"$R/f:c"
    run -1 diff -r "$T/.at/1000/r" "$R"
    assert_line '< old'
    assert_line '> new'
    assert_line "Only in $R: f:c"
    cp -r "$T/.at/1000" copy
    assert_lines <(cat copy/r/*) old same
}

@test "a result follows writes at once" {
    fill 3
    result="$T/.where/f:n>1/.limit/1"
    assert_lines "$result/00002/f:n" 2
    assert_absent "$result/00003"
    echo 0 >"$T/00002/f:n"
    assert_listing "$result" 00003
    assert_lines "$result/00003/f:n" 3
    run -1 cat "$result/00002/f:n"
    echo 4 >"$T/00003/f:n"
    assert_lines "$result/00003/f:n" 4
}

@test "long listings keep their order and their limit" {
    fill 9000
    ctl split 03000
    ctl flush
    list "$T/.reverse" | cmp - <(seq -f %05g 9000 -1 1)
    list "$T/.limit/7001" | cmp - <(seq -f %05g 7001)
    list "$T/.reverse/.start/08000/.limit/7001" | cmp - <(seq -f %05g 8000 -1 1000)
    list "$T/.filter/PageFilter(7001)" | cmp - <(seq -f %05g 7001)
    list "$T/.where/f:n>1000/.limit/7000" | cmp - <(seq -f %05g 1001 8000)
    assert_lines "$T/.reverse/.limit/7001/02000/f:n" 2000
    assert_absent "$T/.reverse/.limit/7001/01999"
}

@test "a wide row of a result is listed whole" {
    seq -f $'r\tf:%05g\tx' 6000 >"$T/.put"
    list "$T/.reverse/r" | cmp - <(seq -f f:%05g 6000)
    list "$T/.filter/ColumnPaginationFilter(5000,500)/r" | cmp - <(seq -f f:%05g 501 5500)
}

@test "a result is read-only" {
    echo x >"$R/f:a"
    before=$(dump)
    result=$T/.prefix/r
    assert_open_fails EROFS "$result/r/f:a"
    assert_open_fails EROFS "$result/r/f:new"
    assert_errno EROFS 'os.truncate(args[0], 0)' "$result/r/f:a"
    assert_errno EROFS 'os.unlink(args[0])' "$result/r/f:a"
    assert_errno EROFS 'os.mkdir(args[0])' "$result/r2"
    assert_errno EROFS 'os.rmdir(args[0])' "$result/r"
    assert_errno EROFS 'os.rename(*args)' "$result/r" "$T/moved"
    assert_errno EROFS 'os.rename(*args)' "$R/f:a" "$result/r/f:b"
    for file in .put .ctl .count r/.mutate r/.incr/f:n; do
        run ! tee "$result/$file" <<<delete
    done
    assert_equal "$(dump)" "$before"
}

@test "a result file is of the moment at which it was opened" {
    fill 20000
    for file in .csv .jsonl .cells .keys .count .sum/f:n; do
        cat "$T/$file" >before
        exec {fd}<"$T/$file"
        put "new$file" "f:$file" 1
        put "new$file" f:n 1
        ctl major_compact
        cmp before - <&"$fd"
        exec {fd}<&-
        not cmp -s before "$T/$file"
    done
}

@test "totals over several regions count each row once" {
    fill 9000
    ctl split 03000
    ctl split 06000
    rm "$T/03000/"*
    assert_lines <(cat "$T/.count" "$T"/.{sum,min,max}/f:n) 8999 $((9000 * 9001 / 2 - 3000)) 1 9000
    assert_lines "$T/.reverse/.limit/2/.sum/f:n" 17999
}

@test "ls -l starts no scan" {
    fill_for_slow_scan
    timeout 60 ls -ld "$SLOW" "$SLOW"/.{count,keys,csv,jsonl,cells,explain,sum/f:n}
}

@test "a stream starts before its scan ends" {
    fill_for_slow_scan
    seq -f $'0-%05g\tf:v\ta' 20000 >"$T/.put"
    assert_lines <(timeout 60 head -n 1 "$SLOW/.keys") 0-00001
}

@test "a long scan holds up nothing else, and stops on SIGINT" {
    fill_for_slow_scan
    ctl split 25000
    for reader in cat:.count cat:.sum/f:n cat:.csv cat:.keys ls:.; do
        env --default-signal=INT "${reader%%:*}" "$SLOW/${reader#*:}" >/dev/null 3>&- &
        pid=$!
        wait_until is_waiting_in "$pid" "$T"

        echo "$reader" >"$R/f:a"
        assert_lines "$R/f:a" "$reader"
        assert_lines "$T/.count" 50001
        not has_ended "$pid"

        kill -INT "$pid"
        signalled=$SECONDS
        wait_until has_ended "$pid"
        ((SECONDS - signalled <= 5)) || fail "$reader took $((SECONDS - signalled)) s to stop"
        status=0
        wait "$pid" || status=$?
        assert_equal "$reader $status" "$reader 130"
    done
    wait_until is_idle "$(daemon_pid "$MNT")"
}
