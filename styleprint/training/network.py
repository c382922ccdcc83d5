"""Finding the network interface by which the ranks of a job reach each other."""

import ipaddress
import os
import socket

import psutil
from torch.distributed import Store


def address_towards(host: str) -> str:
    """This machine's address on the route to `host`, or "". Connecting a datagram socket sends nothing."""
    try:
        family, kind, _, _, target = socket.getaddrinfo(host, 9, type=socket.SOCK_DGRAM)[0]
        with socket.socket(family, kind) as probe:
            probe.connect(target)
            return str(probe.getsockname()[0])
    except OSError:
        return ""


def shared_interface(store: Store, rank: int, world: int) -> str | None:
    """Every rank calls this. The first machine may know itself only by the loopback, and then looks towards a peer."""
    own = address_towards(os.environ["MASTER_ADDR"])
    store.set(f"address-{rank}", own)
    if not own or ipaddress.ip_address(own).is_loopback:
        peers = (store.get(f"address-{peer}").decode() for peer in range(world))
        if outside := next((peer for peer in peers if peer and not ipaddress.ip_address(peer).is_loopback), None):
            own = address_towards(outside)
    interfaces = psutil.net_if_addrs().items()
    return next((name for name, entries in interfaces if own in [entry.address for entry in entries]), None)
