"""The relay and the stand-ins' programs, which run on ROS's own Python.

So this package needs only Python 3.8 and imports nothing else of bandstand. There it goes by the name
``bandstand_relay``, and so its modules import each other relatively. The simulator shares `stream` and
`control_socket`, which need no ROS.
"""
