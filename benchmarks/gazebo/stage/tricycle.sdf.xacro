<?xml version="1.0"?>
<!-- A tricycle whose front wheel is steered to 0.3 rad by a P loop with no D. -->
<sdf version="1.6" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="peer" default="gz"/>
  <model name="tricycle">
    <link name="chassis"><pose>0.25 0 0.26 0 0 0</pose>
      <inertial><mass>8</mass>
        <inertia><ixx>0.0642667</ixx><iyy>0.244267</iyy><izz>0.3</izz></inertia></inertial>
      <collision name="c"><geometry><box><size>0.6 0.3 0.08</size></box></geometry></collision></link>
    <link name="left_wheel"><pose>0 0.2 0.1 -1.5708 0 0</pose>
      <inertial><mass>0.5</mass>
        <inertia><ixx>0.00135417</ixx><iyy>0.00135417</iyy><izz>0.0025</izz></inertia></inertial>
      <collision name="c"><geometry><cylinder><radius>0.1</radius><length>0.05</length></cylinder></geometry></collision></link>
    <joint name="left_axle" type="revolute"><parent>chassis</parent><child>left_wheel</child>
      <axis><xyz>0 0 1</xyz></axis></joint>
    <link name="right_wheel"><pose>0 -0.2 0.1 -1.5708 0 0</pose>
      <inertial><mass>0.5</mass>
        <inertia><ixx>0.00135417</ixx><iyy>0.00135417</iyy><izz>0.0025</izz></inertia></inertial>
      <collision name="c"><geometry><cylinder><radius>0.1</radius><length>0.05</length></cylinder></geometry></collision></link>
    <joint name="right_axle" type="revolute"><parent>chassis</parent><child>right_wheel</child>
      <axis><xyz>0 0 1</xyz></axis></joint>
    <link name="fork"><pose>0.6 0 0.2 0 0 0</pose>
      <inertial><mass>0.5</mass>
        <inertia><ixx>0.000833333</ixx><iyy>0.000833333</iyy><izz>0.000833333</izz></inertia></inertial></link>
    <joint name="steering" type="revolute"><parent>chassis</parent><child>fork</child>
      <axis><xyz>0 0 1</xyz></axis></joint>
    <link name="front_wheel"><pose>0.6 0 0.1 -1.5708 0 0</pose>
      <inertial><mass>0.5</mass>
        <inertia><ixx>0.00135417</ixx><iyy>0.00135417</iyy><izz>0.0025</izz></inertia></inertial>
      <collision name="c"><geometry><cylinder><radius>0.1</radius><length>0.05</length></cylinder></geometry></collision></link>
    <joint name="front_axle" type="revolute"><parent>fork</parent><child>front_wheel</child>
      <axis><xyz>0 0 1</xyz></axis></joint>
    <xacro:if value="${'$(arg peer)' == 'gz'}">
      <plugin filename="gz-sim-joint-position-controller-system" name="gz::sim::systems::JointPositionController">
        <joint_name>steering</joint_name><initial_position>0.3</initial_position>
        <p_gain>100</p_gain><i_gain>0</i_gain><d_gain>0</d_gain></plugin></xacro:if>
    <xacro:if value="${'$(arg peer)' == 'classic'}">
      <plugin filename="libJointControlPlugin.so" name="steer">
        <controller type="position"><joint>steering</joint><target>0.3</target><pid_gains>100 0 0</pid_gains></controller>
      </plugin></xacro:if>
  </model>
</sdf>
