#!/usr/bin/env bats
# Several processes, or descriptors, on one cell or row.
# shellcheck disable=SC2016 # Inner shells expand the quoted scripts.

load helpers

@test "two >> loops lose no line" {
    in_parallel 'for i in {1..300}; do echo "'{a,b}' $i" >>"$R/f:log"; done'
    for writer in a b; do
        grep "^$writer " "$R/f:log" | cmp - <(seq -f "$writer %g" 300)
    done
    assert_versions "$R/f:log" 600
}

@test "two > loops add a version for every save" {
    in_parallel 'for i in {1..200}; do echo "'{a,b}' $i" >"$R/f:a"; done'
    assert_versions "$R/f:a" 400
    assert_equal "$(sort -u "$R"/.versions/f:a/* | wc -l)" 400
}

@test "flock makes read-modify-write safe" {
    echo 0 >"$R/f:n"
    py '
import fcntl
child = os.fork()
for _ in range(200):
    with open(args[0], "r+") as cell:
        fcntl.flock(cell, fcntl.LOCK_EX)
        number = int(cell.read())
        cell.seek(0)
        print(number + 1, file=cell)
if child:
    assert os.wait()[1] == 0' "$R/f:n"
    assert_lines "$R/f:n" 400
}

@test "readers never see an empty, cut or mixed value" {
    py '
values = [b"a" * 200000, b"b" * 40]
def save(value):
    with open(args[0], "wb", buffering=0) as cell:
        cell.write(value[:20])
        cell.write(value[20:])
save(values[0])
if os.fork() == 0:
    for i in range(300):
        save(values[i % 2])
    os._exit(0)
ended = 0
while not ended:
    ended, status = os.waitpid(-1, os.WNOHANG)
    with open(args[0], "rb", buffering=0) as cell:
        seen = b"".join(iter(lambda: cell.read(30000), b""))
    assert seen in values, (len(seen), set(seen))
assert status == 0' "$R/f:a"
}

@test "a read straight after : > sees the empty value" {
    bash -ec 'for i in {1..300}; do
        echo full >"$R/f:a"
        : >"$R/f:a"
        if read -r _ <"$R/f:a"; then exit 1; fi
    done'
    assert_versions "$R/f:a" 600
}

@test "a save shows only once it is closed, and a reader keeps the version it began" {
    echo old value >"$R/f:a"
    py '
reader = os.open(args[0], os.O_RDONLY)
assert os.read(reader, 4) == b"old "
writer = os.open(args[0], os.O_WRONLY | os.O_TRUNC)
os.write(writer, b"a much longer text\n")
assert open(args[0]).read() == "old value\n"
os.close(writer)
assert open(args[0]).read() == "a much longer text\n"
os.unlink(args[0])
assert os.read(reader, 99) == b"value\n"' "$R/f:a"
}

@test ".incr from several processes counts every increment" {
    script='for i in {1..200}; do echo 1 >"$R/.incr/f:n"; done'
    in_parallel "$script" "$script" "$script"
    assert_lines "$R/f:n" 600
}

@test ".incr gives each process a number of its own" {
    in_parallel 'for i in {1..100}; do
        { echo 1 >&8 && read -r n <&8; } 8<>"$R/.incr/f:n"
        echo "$n"
    done >tickets.'{a,b,c}
    sort -n tickets.* | cmp - <(seq 300)
}

@test "of conditional changes that race, exactly one wins" {
    in_parallel 'for i in {1..50}; do
        if echo "if-absent f:$i; put f:$i mine" 2>/dev/null >"$R/.mutate"; then echo "$i"; fi
    done >won.'{a,b,c}
    sort -n won.* | cmp - <(seq 50)
}

@test ".json never shows half of a .mutate line" {
    echo 'incr f:a 0; incr g:b 0' >"$R/.mutate"
    in_parallel 'for i in {1..400}; do echo "incr f:a 1; incr g:b -1" >"$R/.mutate"; done' \
        'for i in {1..400}; do read -r row <"$R/.json"; echo "$row"; done >seen'
    run -0 jq -sc 'map((.["f:a"] | tonumber) + (.["g:b"] | tonumber)) | [length, unique]' seen
    assert_output '[400,[0]]'
}

@test "streams into .put lose nothing beside flushes and compactions" {
    in_parallel 'seq -f "'{a,b}$'%g\tf:a\tx" 20000 >"$T/.put"' \
        'for i in {1..5}; do echo flush >"$T/.ctl"; echo major_compact >"$T/.ctl"; done'
    assert_lines "$T/.count" 40000
}

@test "appends that race a row's rename all land in the row" {
    echo 'DURABILITY=FSYNC_WAL' >"$T/.schema"
    py '
import threading
table = args[0]
row = os.open(table + "/r", os.O_RDONLY)
def append():
    for _ in range(150):
        fd = os.open("f:log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, dir_fd=row)
        os.write(fd, b"x\n")
        os.close(fd)
writers = [threading.Thread(target=append) for _ in range(2)]
for writer in writers:
    writer.start()
name, turn = "r", 0
while any(writer.is_alive() for writer in writers):
    turn += 1
    os.rename(f"{table}/{name}", f"{table}/r{turn}")
    name = f"r{turn}"
os.rename(f"{table}/{name}", f"{table}/last")' "$T"
    assert_listing "$T" last
    assert_equal "$(wc -l <"$T/last/f:log")" 300
}

@test "descriptors that stay open see each other's commits" {
    printf 0 >"$R/f:n"
    py '
fds = [os.open(args[0], os.O_RDWR) for _ in range(2)]
for turn in range(8):
    fd = fds[turn % 2]
    os.pwrite(fd, b"%d" % (int(os.pread(fd, 9, 0)) + 1), 0)
    os.fsync(fd)' "$R/f:n"
    assert_bytes "$R/f:n" 8
    assert_versions "$R/f:n" 9
}

@test "flock can make its lock file while another waits for it" {
    run flock "$R/f:lock" flock --nonblock --conflict-exit-code 7 "$R/f:lock" true
    assert_failure 7
}

@test "a change elsewhere does not undo an open truncation or creation" {
    echo secret >"$R/f:old"
    exec 7>"$R/f:old" 8>"$R/f:new"
    echo 'g VERSIONS=3' >"$T/.schema"
    echo 'delete g' >"$R/.mutate"
    exec 7>&- 8>&-
    assert_bytes "$R/f:old" ''
    assert_bytes "$R/f:new" ''
}

@test "a descriptor's later write replaces its version with a newer one" {
    exec 7>>"$R/f:log"
    echo one >&7
    local first
    first=$(versions_of "$R/f:log")
    sleep 0.01
    echo two >&7
    exec 7>&-
    assert_history "$R/f:log" $'one\ntwo'
    (($(versions_of "$R/f:log") > first))
}
