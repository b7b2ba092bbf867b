"""Uploads on disk, each under the SHA-256 of its bytes. Several processes and machines may share one store.

<root>/FORMAT                 the layout's version
<root>/LOCK                   locked while room is counted or `incoming` is swept
<root>/<kind>/<id>/data       the bytes as uploaded, under a shared lock while a request reads them
<root>/<kind>/<id>/info.json  what inspecting them found; its modification time is that of the last use
<root>/incoming/<name>/       an upload under way, with `data` locked; it becomes an object by one rename

The locks are flock's, which end with their process however it dies.
"""

from isodop_service.store.directory import Kind, Store, StoreFormatError
from isodop_service.store.objects import Info, StoredObject

__all__ = ["Info", "Kind", "Store", "StoreFormatError", "StoredObject"]
