"""The mathematics that drives and controllers share: kinematics, ramps, splines and odometry."""
