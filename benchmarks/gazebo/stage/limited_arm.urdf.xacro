<?xml version="1.0"?>
<!-- An arm of 1 kg on a hinge with a velocity limit. About y, gravity turns it with up to 2.9 N m. -->
<robot name="limited_arm" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="type" default="revolute"/>
  <xacro:arg name="axis" default="0 1 0"/>
  <xacro:arg name="effort" default="100"/>
  <xacro:arg name="velocity" default="0.5"/>
  <link name="world"/>
  <link name="arm">
    <inertial><origin xyz="0.3 0 0"/><mass value="1"/>
      <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <joint name="hinge" type="$(arg type)">
    <parent link="world"/><child link="arm"/><origin xyz="0 0 1"/><axis xyz="$(arg axis)"/>
    <limit lower="-30" upper="30" effort="$(arg effort)" velocity="$(arg velocity)"/></joint>
</robot>
