<?xml version="1.0"?>
<!-- Sensors on links that Gazebo merges into others, and on one that it keeps. -->
<robot name="mast">
  <link name="base_footprint"/>
  <link name="base_link"><inertial><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 -0.05"/><geometry><box size="0.6 0.6 0.2"/></geometry></collision>
  </link>
  <link name="imu_link"/>
  <link name="head"><inertial><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <link name="hat"><inertial><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <joint name="base_joint" type="fixed"><parent link="base_footprint"/><child link="base_link"/><origin xyz="0 0 0.1" rpy="0 0 0.3"/></joint>
  <joint name="imu_joint" type="fixed"><parent link="base_link"/><child link="imu_link"/><origin xyz="0 0 0.1" rpy="0 0 0.3"/></joint>
  <joint name="neck" type="fixed"><parent link="base_link"/><child link="head"/><origin xyz="0 0 0.1" rpy="0 0 0.3"/></joint>
  <joint name="hat_joint" type="fixed"><parent link="head"/><child link="hat"/><origin xyz="0 0 0.1" rpy="0 0 0.3"/></joint>
  <gazebo reference="neck"><preserveFixedJoint>true</preserveFixedJoint></gazebo>
  <gazebo reference="imu_link">
    <sensor name="merged" type="imu">
      <always_on>true</always_on><update_rate>10</update_rate>
    </sensor>
    <sensor name="named" type="imu">
      <always_on>true</always_on><update_rate>10</update_rate>
      <topic>mast/imu</topic>
    </sensor>
  </gazebo>
  <gazebo reference="head">
    <sensor name="kept" type="imu">
      <always_on>true</always_on><update_rate>10</update_rate>
    </sensor>
  </gazebo>
  <gazebo reference="hat">
    <sensor name="above" type="imu">
      <always_on>true</always_on><update_rate>10</update_rate>
    </sensor>
  </gazebo>
</robot>
