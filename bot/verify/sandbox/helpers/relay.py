"""Carries some of the machine's loopback ports into a network namespace.

`relay.py connect PORTS COMMAND...` runs outside it, and `relay.py listen PORTS COMMAND...` inside. The inner one opens
the ports, hands the sockets out and becomes its command. The outer one joins each connection to the real port.
"""

import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress


def listen(ports: list[int], command: list[str]) -> None:
    listeners = [socket.create_server(("127.0.0.1", port)) for port in ports]
    with socket.socket(fileno=int(os.environ.pop("BOT_RELAY"))) as channel:
        socket.send_fds(channel, [b"ports"], [listener.fileno() for listener in listeners])
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(command[0], command)


def connect(ports: list[int], command: list[str]) -> None:
    ours, theirs = socket.socketpair()
    with theirs:
        env = os.environ | {"BOT_RELAY": str(theirs.fileno())}
        sandbox = subprocess.Popen(command, env=env, pass_fds=[theirs.fileno()])
    for descriptor in socket.recv_fds(ours, 16, len(ports))[1]:
        threading.Thread(target=_serve, args=[socket.socket(fileno=descriptor)], daemon=True).start()
    sys.exit(sandbox.wait())


def _serve(listener: socket.socket) -> None:
    while True:
        threading.Thread(target=_join, args=[listener.accept()[0]], daemon=True).start()


def _join(inner: socket.socket) -> None:
    with inner, suppress(OSError), socket.create_connection(("localhost", inner.getsockname()[1])) as outer:
        answers = threading.Thread(target=_copy, args=[outer, inner], daemon=True)
        answers.start()
        _copy(inner, outer)
        answers.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    side = listen if sys.argv[1] == "listen" else connect
    side([int(port) for port in sys.argv[2].split(",")], sys.argv[3:])
