"""A process that looks like a .NET runtime and misbehaves as told. It prints each request.

usage: fake_runtime.py BEHAVIOUR
"""
import os
import socket
import struct
import sys
import threading
import time
from pathlib import Path

MAGIC = b"DOTNET_IPC_V1\0"
COMMANDS = {(2, 1): "stop", (2, 3): "collect2", (2, 5): "collect4", (2, 6): "collect5",
            (4, 1): "resume", (4, 4): "info"}
SESSION = 0x1122334455
UNHEARD_OF_ERROR = 0x8BADF00D


def reply(payload, code=0):
    return MAGIC + struct.pack("<HBBH", 20 + len(payload), 0xFF, code, 0) + payload


def refusal(hresult):
    return reply(struct.pack("<I", hresult), 0xFF)


def text(value):
    return struct.pack("<I", len(value) + 1) + (value + "\0").encode("utf-16-le")


def trace_start():
    """The stream's magic and its Trace object."""
    payload = struct.pack("<8HQQ4I", 2026, 3, 0, 1, 9, 30, 0, 0, 0, 10**9, 8, os.getpid(), 1, 1000)
    return (b"Nettrace" + struct.pack("<I", 20) + b"!FastSerialization.1"
            + b"\5\5\1" + struct.pack("<3I", 4, 4, 5) + b"Trace\6" + payload + b"\6")


def stack_block(offset, size):
    """A block of stacks, which nobody reads, for that offset in the stream."""
    head = b"\5\5\1" + struct.pack("<3I", 2, 2, 10) + b"StackBlock\6" + struct.pack("<I", size)
    stack = struct.pack("<3I", 1, 1, size - 12) + bytes(size - 12)
    return head + bytes(-(offset + len(head)) % 4) + stack + b"\6"


class Runtime:
    def __init__(self, behaviour):
        self.behaviour = behaviour
        self.stream = None
        self.written = 0

    def write_blocks(self, size):
        end = self.written + size
        while self.written < end:
            block = stack_block(self.written, 100_004)
            self.stream.sendall(block)
            self.written += len(block)

    def write_in_bursts(self, size):
        """It rests for longer than it writes, as the daemon ends a stream that keeps it waiting."""
        while self.written < size:
            began = time.monotonic()
            self.write_blocks(32 << 20)
            time.sleep(2 * (time.monotonic() - began))

    def collect(self, connection, command):
        if self.behaviour == "refuses" or (self.behaviour == "old" and command != "collect2"):
            connection.sendall(refusal(UNHEARD_OF_ERROR))
            return
        self.stream = connection.dup()
        start = b"this is no trace at all" * 9 if self.behaviour == "bad-stream" else trace_start()
        self.stream.sendall(reply(struct.pack("<Q", SESSION)) + start)
        self.written = len(start)
        if self.behaviour == "hangs-up":
            self.stream.close()
        if self.behaviour == "endless":
            self.write_in_bursts(2**32 + 2**20)
            print("wrote 4 GiB", flush=True)

    def stop(self, connection, payload):
        """Like a real runtime, it answers only once its stream has been drained."""
        assert payload == struct.pack("<Q", SESSION)
        self.write_blocks(4 << 20)
        self.stream.sendall(b"\1")
        self.stream.close()
        print("drained", flush=True)
        connection.sendall(reply(payload))

    def serve(self, connection):
        print("connection", flush=True)
        header = connection.recv(20, socket.MSG_WAITALL)
        if not header:
            return
        size, group, number = struct.unpack_from("<HBB", header, len(MAGIC))
        payload = connection.recv(size - 20, socket.MSG_WAITALL) if size > 20 else b""
        command = COMMANDS[group, number]
        print(f"request {command}", flush=True)
        if self.behaviour == "bad-reply":
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        elif command == "info":
            connection.sendall(reply(bytes(24) + text("") * 5))
        elif command == "stop":
            self.stop(connection, payload)
        else:
            self.collect(connection, command)

    def listen(self, listener):
        Path("/proc/thread-self/comm").write_text(".NET EventPipe")
        print("ready", flush=True)
        while True:
            with listener.accept()[0] as connection:
                self.serve(connection)


def main():
    start = Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19]
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(f"{os.environ['TMPDIR']}/dotnet-diagnostic-{os.getpid()}-{start}-socket")
    listener.listen()
    runtime = Runtime(sys.argv[1])
    threading.Thread(target=runtime.listen, args=[listener], daemon=True).start()
    sys.stdin.read()
    if runtime.behaviour == "bad-end":
        runtime.stream.sendall(b"this is no block" * 9)


if __name__ == "__main__":
    main()
