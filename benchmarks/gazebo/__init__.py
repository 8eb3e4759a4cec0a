"""What bandstand is measured against: the benchmark worlds, the parity cases, and the code that runs both Gazebos.

The modules that drive a Gazebo run in the Python of gz-sim's own install, so they import neither bandstand nor NumPy.
"""
