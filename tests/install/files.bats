#!/usr/bin/env bats
# What is installed, under a prefix of our own. These need no privilege.

load helpers

setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
    export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
    read -ra FLAGS < <(pkg-config --cflags cellfs)
    read -ra LIBS < <(pkg-config --libs cellfs)
}

teardown() {
    [[ ! -S terminal ]] || terminal kill-server
}

terminal() {
    HOME=$PWD SHELL=/bin/sh tmux -u -f /dev/null -S terminal "$@" 3>&-
}

line_is() {
    [[ $(terminal capture-pane -p | sed 's/ *$//; /^$/d' | tail -n 1) == "$1" ]]
}

# assert_completes TYPED LINE: a tab makes the one into the other. The ! shows where it left off.
assert_completes() {
    terminal send-keys C-u "cellfs $1" Tab '!'
    wait_until line_is "> cellfs $2!" || terminal capture-pane -p | fail
}

assert_completion_works() {
    mkdir tables
    touch table.csv notes.txt
    wait_until line_is '>'
    assert_completes 'repl' 'replicate '
    assert_completes '--vers' '--version '
    assert_completes 'mount --fore' 'mount --foreground '
    assert_completes 'export s t --rev' 'export s t --reverse '
    assert_completes 'mount tab' 'mount tables/'
    assert_completes 'mount -o ro s tab' 'mount -o ro s tables/'
    assert_completes 'check s --salvage tab' 'check s --salvage tables/'
    assert_completes 'check s --salvage=tab' 'check s --salvage=tables/'
    assert_completes 'import s not' 'import s not'
    assert_completes 'import s ns:t --format=csv not' 'import s ns:t --format=csv notes.txt '
}

@test "the program, cellfs.pc, the package, the man page and the changelog give one version" {
    version=$(pkg-config --modversion cellfs)
    assert_equal "$("$PREFIX/bin/cellfs" --version)" "cellfs $version"
    assert_equal "$(dpkg-deb --field "$DEB" Version)" "$version"
    grep -qF "\"cellfs $version\"" "$PREFIX/share/man/man1/cellfs.1"
    grep -qxF "## $version" "$CLONE/CHANGELOG.md"
}

@test "each header compiles alone, and so do the installed coprocessors" {
    for header in cellfs.h coprocessor.h; do
        cc -std=c11 -pedantic -Wall -Wextra -Werror -fsyntax-only "${FLAGS[@]}" -xc - <<<"#include <$header>"
    done
    for example in "$PREFIX"/share/doc/cellfs/docs/examples/*.c; do
        cc -shared -fPIC "${FLAGS[@]}" -o example.so "$example"
    done
}

@test "both libraries export the header's functions, and nothing else" {
    declared=$(cc -E -P "$PREFIX/include/cellfs/cellfs.h" | grep -v '^typedef' | grep -oP '\bcfs_\w+(?=\()' | sort -u)
    assert_equal "$(nm --dynamic --defined-only "$PREFIX/lib/libcellfs.so" | cut -d' ' -f3 | sort)" "$declared"
    assert_equal "$(nm --extern-only --defined-only "$PREFIX/lib/libcellfs.a" | cut -sd' ' -f3 | sort)" "$declared"
}

@test "another compiler links both libraries, beside names that they use inside" {
    run -0 readelf --sections --wide "$PREFIX/lib/libcellfs.a"
    refute_output --partial .gnu.lto
    example_program >example.c
    printf 'void %s(void) { __builtin_trap(); }\n' buffer_append buffer_grow buffer_printf text_to_integer >own.c
    read -ra needed < <(pkg-config --static --libs cellfs)
    mkdir shared static
    clang "${FLAGS[@]}" example.c own.c -o shared/example "${LIBS[@]}"
    clang "${FLAGS[@]}" example.c own.c -o static/example "$PREFIX/lib/libcellfs.a" -Wl,--as-needed "${needed[@]}"
    for kind in shared static; do
        assert_equal "$(cd $kind && ./example)" London
    done
    clang -x c++ "${FLAGS[@]}" - -o plus "${LIBS[@]}" <<<$'#include <coprocessor.h>\nint main() { return cfs_errno(CFS_OK); }'
    ./plus
    run -0 ldd static/example
    refute_output --partial libcellfs
}

@test "man pages format without a warning, and have every command and option" {
    for page in "$PREFIX"/share/man/man?/*; do
        run -0 --separate-stderr groff -man -ww -Tascii -P-cbou -rLL=200n "$page"
        # shellcheck disable=SC2154
        assert_equal "$page: $stderr" "$page: "
        echo "$output" >"${page##*/}"
    done
    (($(commands | wc -l) > 10))
    for command in $(commands); do
        grep -q "^ *cellfs $command " cellfs.1
        assert_equal "$(sed -n '/^OPTIONS/,$s/^ \{5,7\}\(-., \)\?\(--[a-z-]*\).*/\2/p' "cellfs-$command.1")" \
            "$(options_of "$command")"
    done
    grep -qF 'cfs_open("store"' libcellfs.3
    grep -qF 'x-systemd.*' mount.fuse.cellfs.8
}

@test "both completions have every command and option" {
    shellcheck --shell=bash "$PREFIX/share/bash-completion/completions/cellfs"
    # shellcheck source=/dev/null
    source "$PREFIX/share/bash-completion/completions/cellfs"
    COMP_WORDS=(cellfs '') COMP_CWORD=1
    _cellfs cellfs ''
    assert_equal "${COMPREPLY[*]}" "$(commands | xargs) --help --version"
    for command in $(commands); do
        wanted=$( (echo --help && options_of "$command") | sort)
        COMP_WORDS=(cellfs "$command" --) COMP_CWORD=2
        _cellfs cellfs --
        assert_equal "$(printf '%s\n' "${COMPREPLY[@]}" | sort)" "$wanted"
        # shellcheck disable=SC2016
        assert_equal "$(zsh -fc '_arguments() { print -l -- $@ }; words=(cellfs $1 --) CURRENT=3; source $2' \
            zsh "$command" "$PREFIX/share/zsh/site-functions/_cellfs" | grep -oP '^\*?\K--[a-z-]+' | sort)" "$wanted"
    done
}

@test "a tab completes in bash" {
    echo "PS1='> '; source $PREFIX/share/bash-completion/completions/cellfs" >.bashrc
    terminal new-session -d -x 200 'bash --noprofile'
    assert_completion_works
}

@test "a tab completes in zsh" {
    # Only the parts of zsh's completion that ours calls, which start sooner.
    mkdir functions
    cp "$PREFIX/share/zsh/site-functions/_cellfs" functions
    cat >.zshrc <<'END'
PS1='> '
bindkey -e
fpath=(~/functions ${(M)fpath:#*/Completion(|/Base|/Unix|/Zsh)})
autoload -U compinit && compinit -u -D
END
    terminal new-session -d -x 200 'zsh --no-globalrcs'
    assert_completion_works
}

@test "systemd accepts the unit" {
    mkdir -m 700 runtime
    run -0 env HOME="$PWD" XDG_RUNTIME_DIR="$PWD/runtime" MANPATH="$PREFIX/share/man" \
        systemd-analyze --user verify "$PREFIX/share/systemd/user/cellfs@.service"
    refute_output --partial cellfs
}

@test "the package depends on fuse3 and on every library that it links" {
    depends=", $(dpkg-deb --field "$DEB" Depends),"
    [[ $depends == *', fuse3,'* ]]
    # dpkg knows each by one of its two paths.
    paths=$(objdump --private-headers "$PREFIX"/{bin/cellfs,lib/libcellfs.so} |
        awk -v lib="/lib/$(cc -print-multiarch)/" '$1 == "NEEDED" && $2 !~ /^ld-/ { print lib $2, "/usr" lib $2 }')
    for package in $(xargs dpkg-query --search <<<"$paths" 2>/dev/null | cut -d: -f1 | sort -u); do
        [[ $depends == *", $package"[\ ,]* ]] || fail "$package is not among$depends"
        checked=$package
    done
    assert [ "${checked:-}" ]
    assert_equal "$(dpkg-deb --contents "$DEB" | awk '$2 != "root/root" || $1 ~ /^[-d](....w|.......w)/')" ''
}

@test "DESTDIR stages, whatever the umask, and uninstall leaves what was there before" {
    stage="$PWD/a stage"
    mkdir -p "$stage"/opt/x/{bin,share/man/man1}
    touch "$stage/opt/x/bin/other"
    before=$(find "$stage" | sort)
    umask 077
    for _ in first again; do
        make -C "$CLONE" install DESTDIR="$stage" PREFIX=/opt/x LIBDIR=/opt/x/lib64 HELPERDIR=/sbin
    done
    assert [ -x "$stage/sbin/mount.fuse.cellfs" ]
    grep -qx libdir=/opt/x/lib64 "$stage/opt/x/lib64/pkgconfig/cellfs.pc"
    assert_equal "$(grep -rIl -e "$PWD" -e '@[A-Z_]*@' "$stage")" ''
    assert_equal "$(find "$stage" -newer "$stage/opt/x/bin/other" ! -perm -044)" ''
    make -C "$CLONE" uninstall DESTDIR="$stage" PREFIX=/opt/x
    assert_equal "$(find "$stage" | sort)" "$before"
    run -0 make -C "$CLONE" uninstall DESTDIR="$stage" PREFIX=/opt/x
    assert_output --partial 'has put nothing'
}

@test "a copy of a prefix does not uninstall the original" {
    make -C "$CLONE" install DESTDIR="$PWD" PREFIX=/one
    cp -a one two
    run -2 make -C "$CLONE" uninstall DESTDIR="$PWD" PREFIX=/two
    assert_output --partial 'another prefix'
    assert [ -x one/bin/cellfs ]
}

@test "another installation's helpers are neither replaced nor removed" {
    make -C "$CLONE" install DESTDIR="$PWD" PREFIX=/one HELPERDIR=/sbin
    sed -i s,/one/bin,/usr/bin, sbin/* # As installing the package would.
    cp -a sbin before
    make -C "$CLONE" install DESTDIR="$PWD" PREFIX=/one HELPERDIR=/sbin
    make -C "$CLONE" uninstall DESTDIR="$PWD" PREFIX=/one
    diff -r before sbin
    assert [ ! -e one ]
}

@test "a prefix that cannot be written into the files is refused" {
    for path in relative '/opt/a b'; do
        run -2 make -C "$CLONE" install DESTDIR="$PWD/stage" PREFIX="$path"
        assert_output --partial 'give an absolute path'
    done
    assert [ ! -e stage ]
}

@test "building and installing leave the clone clean" {
    assert_equal "$(git -C "$CLONE" status --porcelain)" ''
}
