controller_manager:
  ros__parameters:
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    gripper_controller:
      type: position_controllers/GripperActionController

gripper_controller:
  ros__parameters:
    joint: finger_joint
    max_effort: 200.0  # 100 N on each pad
    max_effort_interface: finger_joint/effort  # without it, a position interface ignores max_effort
    goal_tolerance: 0.0005
    allow_stalling: true
    stall_timeout: 0.1
