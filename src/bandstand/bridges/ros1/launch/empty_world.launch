<launch>
  <!-- Starts bandstand in Gazebo's place. Every argument of gazebo_ros's file is taken. -->
  <arg name="world_name" default="worlds/empty.world" doc="A file, or a name on Gazebo's paths."/>
  <arg name="paused" default="false" doc="Whether it waits at time zero."/>
  <arg name="use_sim_time" default="true" doc="Whether nodes follow /clock."/>
  <arg name="gui" default="true" doc="Whether the viewer opens."/>
  <arg name="extra_gazebo_args" default="" doc="Further flags for gzserver."/>
  <arg name="enable_ros_network" default="true" doc="Whether the services and topics beneath /gazebo are offered."/>
  <arg name="output" default="screen" doc="Where the simulator's messages go."/>
  <arg name="respawn_gazebo" default="false" doc="Whether the simulator is started again when it ends."/>
  <arg name="server_required" default="false" doc="Whether the launch ends with the simulator."/>
  <arg name="gui_required" default="false" doc="Whether it ends with gzclient."/>
  <arg name="use_clock_frequency" default="false" doc="Whether pub_clock_frequency holds."/>
  <arg name="pub_clock_frequency" default="100" doc="Of /clock, in hertz of simulated time."/>
  <arg name="physics" default="ode" doc="Any other is reported, and ignored."/>
  <arg name="recording" default="false" doc="It is reported, and ignored."/>
  <arg name="headless" default="false" doc="Ignored, as by Gazebo."/>
  <arg name="debug" default="false" doc="Ignored."/>
  <arg name="verbose" default="false" doc="Ignored."/>

  <arg name="switches" value="$(eval ('-u ' if arg('paused') else '') + ('-r' if arg('recording') else ''))"/>
  <param name="/use_sim_time" value="$(arg use_sim_time)"/>
  <param name="gazebo/enable_ros_network" value="$(arg enable_ros_network)"/>
  <param name="gazebo/pub_clock_frequency" value="$(arg pub_clock_frequency)" if="$(arg use_clock_frequency)"/>

  <node pkg="gazebo_ros" type="gzserver" name="gazebo" output="$(arg output)"
        args="$(arg switches) -e $(arg physics) $(arg extra_gazebo_args) $(arg world_name)"
        respawn="$(arg respawn_gazebo)" required="$(arg server_required)"/>
  <node pkg="gazebo_ros" type="gzclient" name="gazebo_gui" output="$(arg output)"
        required="$(arg gui_required)" if="$(arg gui)"/>
</launch>
