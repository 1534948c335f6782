"""`confine.py GRANTS COMMAND...` gives up all rights but those in a JSON file, and becomes the command."""

import ctypes
import json
import os
import signal
import sys
import types


def confine(file: str) -> None:
    # nono_py imports pydantic for its audit logs, which would add a third of a second to each run of the tests.
    sys.modules["nono_py.audit"] = types.ModuleType("audit")
    import nono_py as nono

    with open(file, encoding="utf-8") as stream:
        grants = json.load(stream)
    rights = nono.CapabilitySet()
    for kind, mode in (("read", nono.AccessMode.READ), ("write", nono.AccessMode.READ_WRITE)):
        for path in filter(os.path.exists, grants[kind]):
            (rights.allow_path if os.path.isdir(path) else rights.allow_file)(path, mode)
    rights.block_network()
    for port in grants["ports"]:
        (rights.allow_localhost_port if port else rights.allow_bind_port)(port)
    for rule in grants["rules"]:
        rights.platform_rule(rule)
    if sys.platform == "darwin":
        nono.apply(rights)
    elif nono.detect_abi().has_truncate:
        nono.apply_seccomp(rights)  # Landlock alone lets UDP through
        _drop_capabilities()
    else:
        raise RuntimeError("before Linux 6.2, Landlock cannot keep a file from being emptied")
    os.environ.update(grants["env"])


def _drop_capabilities() -> None:
    """With root's capabilities, a test could read the environment of other processes in spite of Landlock."""
    version_3, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    if ctypes.CDLL(None).capset(version_3, none):
        raise OSError("the process keeps its capabilities")


if __name__ == "__main__":
    try:
        confine(sys.argv[1])
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        sys.exit(f"nono: {error}")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(sys.argv[2], sys.argv[2:])
