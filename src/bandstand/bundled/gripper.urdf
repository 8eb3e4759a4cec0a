<?xml version="1.0"?>
<!-- A parallel gripper with the stroke, force, speed and pad size of a 2F-85. It points along z and closes along x. -->
<robot name="gripper">
  <material name="body"><color rgba="0.16 0.16 0.18 1"/></material>
  <material name="finger"><color rgba="0.6 0.61 0.63 1"/></material>
  <material name="rubber"><color rgba="0.85 0.45 0.1 1"/></material>

  <link name="palm">
    <inertial>
      <origin xyz="0 0 0.04"/>
      <mass value="0.75"/>
      <inertia ixx="0.0006" iyy="0.0009" izz="0.0008" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.025"/>
      <geometry><cylinder radius="0.0375" length="0.05"/></geometry>
      <material name="body"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.025"/>
      <geometry><cylinder radius="0.0375" length="0.05"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0.0625"/>
      <geometry><box size="0.125 0.04 0.025"/></geometry>
      <material name="body"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.0625"/>
      <geometry><box size="0.125 0.04 0.025"/></geometry>
    </collision>
  </link>
  <link name="left_finger">
    <inertial>
      <origin xyz="0.01 0 0.04"/>
      <mass value="0.075"/>
      <inertia ixx="4.5e-05" iyy="4.5e-05" izz="5e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.012 0 0.039"/>
      <geometry><box size="0.012 0.02 0.078"/></geometry>
      <material name="finger"/>
    </visual>
    <collision>
      <origin xyz="0.012 0 0.039"/>
      <geometry><box size="0.012 0.02 0.078"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.003 0 0.061"/>
      <geometry><box size="0.006 0.022 0.038"/></geometry>
      <material name="rubber"/>
    </visual>
    <collision>
      <origin xyz="0.003 0 0.061"/>
      <geometry><box size="0.006 0.022 0.038"/></geometry>
    </collision>
  </link>
  <link name="right_finger">
    <inertial>
      <origin xyz="-0.01 0 0.04"/>
      <mass value="0.075"/>
      <inertia ixx="4.5e-05" iyy="4.5e-05" izz="5e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.012 0 0.039"/>
      <geometry><box size="0.012 0.02 0.078"/></geometry>
      <material name="finger"/>
    </visual>
    <collision>
      <origin xyz="-0.012 0 0.039"/>
      <geometry><box size="0.012 0.02 0.078"/></geometry>
    </collision>
    <visual>
      <origin xyz="-0.003 0 0.061"/>
      <geometry><box size="0.006 0.022 0.038"/></geometry>
      <material name="rubber"/>
    </visual>
    <collision>
      <origin xyz="-0.003 0 0.061"/>
      <geometry><box size="0.006 0.022 0.038"/></geometry>
    </collision>
  </link>
  <!-- Midway between the centres of the pads. -->
  <link name="tcp"/>

  <!-- Each position is half the opening. The fingers share the effort, so 470 N is 235 N on each pad. -->
  <joint name="finger_joint" type="prismatic">
    <parent link="palm"/>
    <child link="left_finger"/>
    <origin xyz="0 0 0.075" rpy="0 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="0" upper="0.0425" effort="470" velocity="0.075"/>
  </joint>
  <joint name="right_finger_joint" type="prismatic">
    <parent link="palm"/>
    <child link="right_finger"/>
    <origin xyz="0 0 0.075" rpy="0 0 0"/>
    <axis xyz="-1 0 0"/>
    <limit lower="0" upper="0.0425" effort="470" velocity="0.075"/>
    <mimic joint="finger_joint"/>
  </joint>
  <joint name="tcp_joint" type="fixed">
    <parent link="palm"/>
    <child link="tcp"/>
    <origin xyz="0 0 0.136" rpy="0 0 0"/>
  </joint>

  <ros2_control name="gripper" type="system">
    <hardware><plugin>gz_ros2_control/GazeboSimSystem</plugin></hardware>
    <joint name="finger_joint">
      <command_interface name="position"/>
      <state_interface name="position"><param name="initial_value">0.0425</param></state_interface>
      <state_interface name="velocity"/>
      <state_interface name="effort"/>
    </joint>
  </ros2_control>
  <gazebo>
    <plugin filename="gz_ros2_control-system" name="gz_ros2_control::GazeboSimROS2ControlPlugin">
      <parameters>gripper_controllers.yaml</parameters>
      <position_proportional_gain>1</position_proportional_gain>
    </plugin>
  </gazebo>
</robot>
