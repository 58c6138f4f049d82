"""Moves the test process, and so all that it starts, into a network namespace with nothing but loopback."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

NEW_USER, NEW_NETWORK = 0x10000000, 0x40000000
SET_INTERFACE_FLAGS, UP = 0x8914, 1


def is_offline():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def go_offline():
    if sys.platform != "linux" or is_offline():
        return
    user, group = os.getuid(), os.getgid()
    if ctypes.CDLL(None).unshare(NEW_NETWORK | (NEW_USER if user else 0)):
        return
    if user:
        for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
            Path("/proc/self", name).write_text(text)
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
