"""A local job's own process only hands the job to the server, and waits. It imports little."""

import os
import socket

ADDRESS = "ICANEURO_JOB_SERVER"  # the variable that says where the server listens
STREAMS = [1, 2]  # they lead to the job's log


def hand_over(arguments: str, cores: str) -> int:
    """Give the job's exit status, which is 1 if it was killed."""
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(os.environ[ADDRESS])
        request = "\0".join([os.getcwd(), arguments, cores])  # noqa: PTH109 (a slow import)
        socket.send_fds(server, [os.fsencode(request)], STREAMS)
        return int(server.recv(1) or 1)
