#!/usr/bin/env bash
# Debian's ROS 1, on the system's Python, which launches the stand-ins and is their peer in the tests.
set -euo pipefail
packages=(
  python3-{roslaunch,rospy,rosmaster,rosparam,genpy,actionlib,tf2-ros,std-srvs} rosout ros-robot-state-publisher
  python3-{std,geometry,sensor,nav,trajectory,actionlib,rosgraph,tf2,visualization}-msgs
)
if ! dpkg --status "${packages[@]}" >/dev/null 2>&1; then
  apt-get update -qq
  if ! apt-cache show "${packages[@]}" >/dev/null 2>&1; then
    echo "The tests with ROS 1 will be skipped: this system has no packages of it." >&2
    exit 0
  fi
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
fi
