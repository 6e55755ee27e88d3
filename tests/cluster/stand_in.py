"""Stands where a cluster's server would, on loopback. Prints its port, and runs until it is killed.

    stand_in.py old | secured | web | silent    answers as such a server does
    stand_in.py proxy MASTER_PORT PORT...       passes calls on to a test cluster

The proxy gives its own ports in place of the cluster's, and adds each call's method to the file
`calls`. Other files steer it:

    hold.METHOD    such calls wait until it is gone
    lose.METHOD    it is removed, and the proxy hangs up in place of one reply
    spare.METHOD   it is removed, and one reply is let through first
"""

import contextlib
import os
import socket
import struct
import sys
import threading
import time

sys.path.insert(0, os.path.join(os.path.dirname(__file__), "..", "clients"))
from wire import PREAMBLE, decode, delimited, encode, frame, read_varint, receive

NO_CALL = 0xFFFFFFFF


def refusal(name, text):
    name = b"org.apache.hadoop.hbase." + name
    return frame(delimited(encode(_1=NO_CALL, _2=encode(_1=name, _2=name + b": " + text, _5=1))))


ANSWERS = {
    "old": refusal(b"ipc.UnknownServiceException", b"ClientMetaService"),
    "secured": refusal(b"security.AccessDeniedException", b"Authentication is required"),
    "web": b"HTTP/1.1 400 Bad Request\r\n\r\n",
    "silent": b"",
}


def read_frame(connection):
    return bytes(receive(connection, struct.unpack(">I", receive(connection, 4))[0]))


def answer(client, kind):
    receive(client, len(PREAMBLE))
    client.sendall(ANSWERS[kind])
    while client.recv(4096):
        pass


def disguise(reply, ports):
    """All the ports have five digits, so no length changes."""
    for theirs, ours in ports.items():
        reply = reply.replace(b"localhost:%d" % theirs, b"localhost:%d" % ours)
        reply = reply.replace(encode(_1=b"localhost", _2=theirs), encode(_1=b"localhost", _2=ours))
    return reply


def take(path):
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)
        return True


def relay(client, port, ports):
    with socket.create_connection(("127.0.0.1", port)) as server:
        server.sendall(receive(client, len(PREAMBLE)) + frame(read_frame(client)))
        while True:
            request = read_frame(client)
            size, at = read_varint(request, 0)
            method = decode(request[at : at + size])[3][0].decode()
            with open("calls", "a") as calls:
                calls.write(method + "\n")
            while os.path.exists(f"hold.{method}"):
                time.sleep(0.01)
            server.sendall(frame(request))
            reply = read_frame(server)
            if not take(f"spare.{method}") and take(f"lose.{method}"):
                return
            client.sendall(frame(disguise(reply, ports)))


def listen(handle, *arguments):
    listener = socket.create_server(("127.0.0.1", 0))

    def serve(client):
        with client, contextlib.suppress(OSError):
            handle(client, *arguments)

    def accept():
        while True:
            threading.Thread(target=serve, args=[listener.accept()[0]]).start()

    threading.Thread(target=accept).start()
    return listener.getsockname()[1]


def main(kind, *given):
    ports = {}
    for port in map(int, given):
        ports[port] = listen(relay, port, ports)
    print(ports[int(given[0])] if kind == "proxy" else listen(answer, kind), flush=True)
    threading.Event().wait()


main(*sys.argv[1:])
