<?xml version="1.0"?>
<!-- The lengths, limits and names are the UR10's. The shapes are plain cylinders, and the inertias are estimates. -->
<robot name="arm">
  <material name="tube"><color rgba="0.75 0.76 0.78 1"/></material>
  <material name="housing"><color rgba="0.2 0.42 0.62 1"/></material>

  <link name="world"/>
  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0.02"/>
      <mass value="4"/>
      <inertia ixx="0.006" iyy="0.006" izz="0.011" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.019"/>
      <geometry><cylinder radius="0.08" length="0.038"/></geometry>
      <material name="tube"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.019"/>
      <geometry><cylinder radius="0.08" length="0.038"/></geometry>
    </collision>
  </link>
  <link name="shoulder_link">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="7.1"/>
      <inertia ixx="0.03" iyy="0.03" izz="0.02" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="0.075" length="0.175"/></geometry>
      <material name="housing"/>
    </visual>
    <collision>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="0.075" length="0.175"/></geometry>
    </collision>
  </link>
  <link name="upper_arm_link">
    <inertial>
      <origin xyz="-0.306 0 0.175"/>
      <mass value="12.7"/>
      <inertia ixx="0.036" iyy="0.65" izz="0.65" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.17"/>
      <geometry><cylinder radius="0.075" length="0.175"/></geometry>
      <material name="housing"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.17"/>
      <geometry><cylinder radius="0.075" length="0.175"/></geometry>
    </collision>
    <visual>
      <origin xyz="-0.31 0 0.175" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.054" length="0.5"/></geometry>
      <material name="tube"/>
    </visual>
    <collision>
      <origin xyz="-0.31 0 0.175" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.054" length="0.5"/></geometry>
    </collision>
    <visual>
      <origin xyz="-0.612 0 0.175"/>
      <geometry><cylinder radius="0.06" length="0.135"/></geometry>
      <material name="housing"/>
    </visual>
    <collision>
      <origin xyz="-0.612 0 0.175"/>
      <geometry><cylinder radius="0.06" length="0.135"/></geometry>
    </collision>
  </link>
  <link name="forearm_link">
    <inertial>
      <origin xyz="-0.26 0 0.045"/>
      <mass value="4.27"/>
      <inertia ixx="0.008" iyy="0.17" izz="0.17" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.045"/>
      <geometry><cylinder radius="0.06" length="0.12"/></geometry>
      <material name="housing"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.045"/>
      <geometry><cylinder radius="0.06" length="0.12"/></geometry>
    </collision>
    <visual>
      <origin xyz="-0.29 0 0.045" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.042" length="0.49"/></geometry>
      <material name="tube"/>
    </visual>
    <collision>
      <origin xyz="-0.29 0 0.045" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.042" length="0.49"/></geometry>
    </collision>
    <visual>
      <origin xyz="-0.5723 0 0.055"/>
      <geometry><cylinder radius="0.045" length="0.115"/></geometry>
      <material name="housing"/>
    </visual>
    <collision>
      <origin xyz="-0.5723 0 0.055"/>
      <geometry><cylinder radius="0.045" length="0.115"/></geometry>
    </collision>
  </link>
  <link name="wrist_1_link">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="2"/>
      <inertia ixx="0.0033" iyy="0.002" izz="0.0033" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 -0.005 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.045" length="0.12"/></geometry>
      <material name="housing"/>
    </visual>
    <collision>
      <origin xyz="0 -0.005 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.045" length="0.12"/></geometry>
    </collision>
  </link>
  <link name="wrist_2_link">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="2"/>
      <inertia ixx="0.0033" iyy="0.002" izz="0.0033" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.045" length="0.12"/></geometry>
      <material name="housing"/>
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.045" length="0.12"/></geometry>
    </collision>
  </link>
  <link name="wrist_3_link">
    <inertial>
      <origin xyz="0 0 -0.015"/>
      <mass value="0.365"/>
      <inertia ixx="0.00021" iyy="0.00021" izz="0.00037" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.015"/>
      <geometry><cylinder radius="0.044" length="0.03"/></geometry>
      <material name="tube"/>
    </visual>
    <collision>
      <origin xyz="0 0 -0.015"/>
      <geometry><cylinder radius="0.044" length="0.03"/></geometry>
    </collision>
  </link>
  <link name="tool0"/>

  <joint name="base_joint" type="fixed">
    <parent link="world"/>
    <child link="base_link"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
  </joint>
  <joint name="shoulder_pan_joint" type="revolute">
    <parent link="base_link"/>
    <child link="shoulder_link"/>
    <origin xyz="0 0 0.1273" rpy="0 0 3.141592653589793"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185" upper="6.283185" effort="330" velocity="2.094395"/>
  </joint>
  <joint name="shoulder_lift_joint" type="revolute">
    <parent link="shoulder_link"/>
    <child link="upper_arm_link"/>
    <origin xyz="0 0 0" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185" upper="6.283185" effort="330" velocity="2.094395"/>
  </joint>
  <joint name="elbow_joint" type="revolute">
    <parent link="upper_arm_link"/>
    <child link="forearm_link"/>
    <origin xyz="-0.612 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.141593" upper="3.141593" effort="150" velocity="3.141593"/>
  </joint>
  <joint name="wrist_1_joint" type="revolute">
    <parent link="forearm_link"/>
    <child link="wrist_1_link"/>
    <origin xyz="-0.5723 0 0.163941" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185" upper="6.283185" effort="56" velocity="3.141593"/>
  </joint>
  <joint name="wrist_2_joint" type="revolute">
    <parent link="wrist_1_link"/>
    <child link="wrist_2_link"/>
    <origin xyz="0 -0.1157 0" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185" upper="6.283185" effort="56" velocity="3.141593"/>
  </joint>
  <joint name="wrist_3_joint" type="revolute">
    <parent link="wrist_2_link"/>
    <child link="wrist_3_link"/>
    <origin xyz="0 0.0922 0" rpy="-1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185" upper="6.283185" effort="56" velocity="3.141593"/>
  </joint>
  <joint name="tool0_joint" type="fixed">
    <parent link="wrist_3_link"/>
    <child link="tool0"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
  </joint>

  <ros2_control name="arm" type="system">
    <hardware><plugin>gz_ros2_control/GazeboSimSystem</plugin></hardware>
    <joint name="shoulder_pan_joint">
      <command_interface name="position"/>
      <state_interface name="position"><param name="initial_value">0</param></state_interface>
      <state_interface name="velocity"/>
      <state_interface name="effort"/>
    </joint>
    <joint name="shoulder_lift_joint">
      <command_interface name="position"/>
      <state_interface name="position"><param name="initial_value">-1.570796</param></state_interface>
      <state_interface name="velocity"/>
      <state_interface name="effort"/>
    </joint>
    <joint name="elbow_joint">
      <command_interface name="position"/>
      <state_interface name="position"><param name="initial_value">1.570796</param></state_interface>
      <state_interface name="velocity"/>
      <state_interface name="effort"/>
    </joint>
    <joint name="wrist_1_joint">
      <command_interface name="position"/>
      <state_interface name="position"><param name="initial_value">-1.570796</param></state_interface>
      <state_interface name="velocity"/>
      <state_interface name="effort"/>
    </joint>
    <joint name="wrist_2_joint">
      <command_interface name="position"/>
      <state_interface name="position"><param name="initial_value">-1.570796</param></state_interface>
      <state_interface name="velocity"/>
      <state_interface name="effort"/>
    </joint>
    <joint name="wrist_3_joint">
      <command_interface name="position"/>
      <state_interface name="position"><param name="initial_value">0</param></state_interface>
      <state_interface name="velocity"/>
      <state_interface name="effort"/>
    </joint>
  </ros2_control>
  <gazebo>
    <plugin filename="gz_ros2_control-system" name="gz_ros2_control::GazeboSimROS2ControlPlugin">
      <parameters>arm_controllers.yaml</parameters>
      <position_proportional_gain>1</position_proportional_gain>
    </plugin>
  </gazebo>
</robot>
