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
