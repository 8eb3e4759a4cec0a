#!/usr/bin/env bash
# Compilers for the library that paces ROS nodes' clocks, and for the C++ program against which it is tested.
set -euo pipefail
packages=(gcc g++ libc6-dev)
if ! dpkg --status "${packages[@]}" >/dev/null 2>&1; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
fi
