#!/usr/bin/env bats
# Loose files: the ordinary files that editors and rsync put beside cells.

load helpers

@test "names with a leading dot or a trailing ~ are files, which survive a crash" {
    echo swap >"$R/.f:a.swp"
    echo backup >"$R/f:a~"
    crash_and_remount
    assert_equal "$(list "$R" | sort)" $'.f:a.swp\nf:a~'
    assert_lines "$R/.f:a.swp" swap
    assert_lines "$R/f:a~" backup
    assert_equal "$(stat -c %a "$R/f:a~")" 600
}

@test "a plain name can be made only as a temporary file is" {
    assert_open_fails EINVAL "$R/temp"
    assert_last_error /default/t/r/temp 'no family' f:temp
    assert_listing "$R"
    file=$(mktemp -p "$R" tmpXXXXXX)
    echo one >"$file"
    echo two >>"$file"
    remount
    assert_lines "$file" one two
}

@test "a loose file has no versions" {
    echo one >"$R/.note"
    echo two >"$R/.note"
    assert_listing "$R/.versions"
    assert_absent "$R/.versions/.note"
    rm "$R/.note"
    assert_listing "$R"
    assert_listing "$R/.versions"
}

@test "loose files are no part of queries, and status counts them" {
    put s f:a x
    touch "$R/.note" "$T/s/f:a~"
    assert_lines "$T/.count" 1
    assert_lines "$T/.keys" s
    assert_lines "$T/s/.json" '{"row":"s","f:a":"x"}'
    assert_equal "$(cut -d ' ' -f 1 "$T/.schema")" f
    assert_equal "$(cellfs status "$MNT" --json | jq -c '.tables[0] | [.cells, .loose_files]')" '[1,2]'
}

@test "a loose file keeps its row from rmdir, and moves with it" {
    echo x >"$R/.note"
    assert_errno ENOTEMPTY 'os.rmdir(args[0])' "$R"
    mv "$R" "$T/s"
    assert_listing "$T" s
    assert_lines "$T/s/.note" x
    rm -r "$T/s"
    assert_listing "$T"
}

@test "renames go between loose files and cells" {
    echo old >"$R/f:a"
    echo new >"$R/.one"
    mv "$R/.one" "$R/.two"
    mv "$R/.two" "$R/f:a"
    assert_history "$R/f:a" old new
    assert_equal "$(stat -c %a "$R/f:a")" 644
    mv "$R/f:a" "$R/f:a~"
    assert_listing "$R" f:a~
    assert_lines "$R/f:a~" new
}

@test "descriptors of a loose file see each other's writes at once" {
    py '
one = os.open(args[0], os.O_RDWR | os.O_CREAT)
two = os.open(args[0], os.O_RDWR)
os.write(one, b"aaaa")
assert os.pread(two, 9, 0) == b"aaaa"
os.pwrite(two, b"b", 1)
assert os.pread(one, 9, 0) == b"abaa"' "$R/.note"
    assert_bytes "$R/.note" abaa
}

@test "an unlinked loose file works until it is closed" {
    py '
fd = os.open(args[0], os.O_RDWR | os.O_CREAT)
os.write(fd, b"a")
os.unlink(args[0])
os.write(fd, b"b")
assert os.pread(fd, 9, 0) == b"ab"
assert os.fstat(fd).st_size == 2' "$R/.note"
    assert_listing "$R"
}

@test "a table with only declared families still takes loose files" {
    printf 'f\nOPEN=FALSE\n' >"$T/.schema"
    echo old >"$R/f:a"
    sed -i s/old/new/ "$R/f:a"
    assert_lines "$R/f:a" new
}
