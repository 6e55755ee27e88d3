# shellcheck shell=bash
# Clones the working tree, as it is, through a git URL, and builds that once for all the tests:
#   CLONE   the built clone
#   DEB     its package
#   PREFIX  an installation from it

setup_suite() {
    local origin=$BATS_SUITE_TMPDIR/origin.git
    unset MAKEFLAGS MFLAGS MAKELEVEL BUILD DESTDIR LIBDIR HELPERDIR "${!GIT_@}"
    CHECKOUT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
    CLONE=$BATS_SUITE_TMPDIR/clone PREFIX=$BATS_SUITE_TMPDIR/prefix
    export CHECKOUT CLONE PREFIX CFLAGS='-O0 -w -pipe' LC_ALL=C.UTF-8
    export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null

    git init --quiet --bare "$origin"
    git -C "$CHECKOUT" --git-dir="$origin" --work-tree=. add --all
    git -C "$CHECKOUT" --git-dir="$origin" --work-tree=. -c user.name=test \
        -c user.email=test@example.invalid commit --quiet --message 'The working tree'
    git clone --quiet "file://$origin" "$CLONE"

    # One object of bytecode shows whether the library depends on this compiler; all would be slow.
    make -C "$CLONE" CFLAGS="$CFLAGS -flto" build/package/objects/store/cellfs.o
    # Naming no packages keeps these from installing any on this machine.
    make -C "$CLONE" install BUILD_PACKAGES=
    make -C "$CLONE" deb DEB_PACKAGES=
    DEB=$(echo "$CLONE"/build/cellfs_*.deb)
    export DEB
}
