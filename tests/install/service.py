#!/usr/bin/env python3
"""service.py UNIT NAME start|stop: does for an instance of the unit what systemd would.

A real user manager needs a control group, which no namespace would take away again."""
import os
import re
import select
import shlex
import signal
import socket
import subprocess
import sys

unit, name, action = sys.argv[1:]
home = os.environ["HOME"]
text = open(unit).read().replace("%h", home).replace("%i", name).replace("%E", home + "/.config")
settings = dict(re.findall(r"(?m)^(\w+)=(.*)", text))
variables = shlex.split(settings["Environment"])
if os.path.exists(path := settings["EnvironmentFile"].lstrip("-")):
    variables += open(path).read().splitlines()
os.environ.update(pair.split("=", 1) for pair in variables)
pid_file = f"{home}/{name}.pid"


def command(key):
    return [os.path.expandvars(word) for word in settings[key].lstrip("-").split()]


if action == "start":
    assert settings["Type"] == "notify"
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    listener.bind(address := f"{home}/notify.{os.getpid()}")
    with open(f"{home}/{name}.log", "w") as log:
        main = subprocess.Popen(command("ExecStart"), env={**os.environ, "NOTIFY_SOCKET": address},
                                stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    if listener not in select.select([listener, os.pidfd_open(main.pid)], [], [], 60)[0]:
        sys.exit("it did not become ready: " + open(log.name).read())
    assert listener.recv(100) == b"READY=1"
    with open(pid_file, "w") as file:
        print(main.pid, file=file)
else:
    main = os.pidfd_open(int(open(pid_file).read()))
    subprocess.run(command("ExecStop"), check=not settings["ExecStop"].startswith("-"))
    try:
        signal.pidfd_send_signal(main, signal.SIGTERM)
    except ProcessLookupError:
        pass
    assert select.select([main], [], [], 60)[0], "it did not end"
