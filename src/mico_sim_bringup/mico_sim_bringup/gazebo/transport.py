"""Gazebo's transport through its C interface: conda-forge has no Python bindings of it for Python 3.14."""

import ctypes
from collections.abc import Callable
from ctypes import c_char_p, c_size_t, c_void_p
from typing import Any

LIBRARY = "libgz-transport.so.15"  # Jetty's; importing gz.sim has loaded it
_Callback = ctypes.CFUNCTYPE(None, c_void_p, c_size_t, c_char_p, c_void_p)


class Transport:
    """A node in the partition that GZ_PARTITION names. Messages are protobuf's."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL(LIBRARY)
        self._library.gzTransportNodeCreate.restype = c_void_p
        self._node = c_void_p(self._library.gzTransportNodeCreate(None))
        self._callbacks: list[Any] = []  # the library holds only their addresses

    def subscribe(self, kind: Any, topic: str, on_message: Callable[[Any], None]) -> None:
        """`on_message` runs on a thread of Gazebo's."""
        callback = _Callback(lambda data, size, *_: on_message(kind.FromString(ctypes.string_at(data, size))))
        self._callbacks.append(callback)
        self._library.gzTransportSubscribe(self._node, topic.encode(), callback, None)

    def repeater(self, topic: str, message: Any) -> Callable[[], None]:
        """Advertises `topic`, and gives a function that publishes `message` there."""
        name = topic.encode()
        kind = message.DESCRIPTOR.full_name.encode()
        content = message.SerializeToString()
        assert b"\0" not in content, "the C interface stops at a NUL byte"
        self._library.gzTransportAdvertise(self._node, name, kind)
        return lambda: self._library.gzTransportPublish(self._node, name, content, kind)
