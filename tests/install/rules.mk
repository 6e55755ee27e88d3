# What tests/install needs: to make the package, and the programs that read what is installed.
TEST_PACKAGES += dpkg-dev clang man-db groff-base zsh systemd mount
