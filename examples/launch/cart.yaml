# yaml-language-server: $schema=../../docs/reference/scenario.schema.json
version: 1
description: gz_ros2_control's own demonstration, unedited. The cart must truly reach each goal, although it is shoved.
launch:
  file: gz_ros2_control_demos cart_example_position.launch.py
  speed: 50
duration: 20s
after_goals: 0s
goals:
  - {name: out, move_joints: {slider_to_cart: 1.0}, in: 2s}
  - {name: back, move_joints: {slider_to_cart: 4.0}, in: 2s}
faults:
  - {at: 1s, for: 0.2s, push: cart::cart, force: [50, 0, 0]}
randomise:
  cart::cart.mass: {scale: [0.5, 2]}
expect:
  - stays_within: {what: cart::slider_to_cart.position, min: 0.9, max: 5.1}
