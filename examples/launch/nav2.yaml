# yaml-language-server: $schema=../../docs/reference/scenario.schema.json
version: 1
description: Nav2's own bring-up, unedited, takes a TurtleBot3 between the pillars and back without touching one.
launch:
  file: nav2_bringup tb3_simulation_launch.py
  args: {use_rviz: False}
duration: 5min
after_goals: 0s
goals:
  - {name: there, navigate_to: [0.55, 0.55, 90deg], timeout: 1min}
  - {name: back, navigate_to: [-2, -0.5], timeout: 1min}
expect:
  - never_touches:
