"""The tables of stock plugins and sensors: where each class is, and the names by which a file asks for it.

A new one is its own module and one row here. The rows repeat the classes' names so that a run imports only the classes
that its files name. A test holds each row to its class, and prints the row that is missing.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from bandstand.core.plugin import Plugin
from bandstand.scene.dialect import library_name

if TYPE_CHECKING:
    from bandstand.sensors.base import SensorPlugin

PLUGINS: dict[str, tuple[str, ...]] = {
    "plugins.drives.differential:DiffDrive": (
        "gz-sim-diff-drive-system",
        "gazebo_ros_diff_drive",
        "gazebo_ros_skid_steer_drive",
        "DiffDrivePlugin",
        "SkidSteerDrivePlugin",
        "DiffDrive",
    ),
    "plugins.drives.ackermann:AckermannSteering": ("gz-sim-ackermann-steering-system", "AckermannSteering"),
    "plugins.drives.car:AckermannDrive": ("gazebo_ros_ackermann_drive",),
    "plugins.drives.tricycle:TricycleDrive": ("gazebo_ros_tricycle_drive",),
    "plugins.drives.mecanum:MecanumDrive": ("gz-sim-mecanum-drive-system", "MecanumDrive"),
    "plugins.drives.velocity:PlanarMove": ("gazebo_ros_planar_move",),
    "plugins.drives.force_based:ForceBasedMove": (
        "gazebo_ros_force_based_move",
        "ridgeback_ros_force_based_move",
        "robotnik_force_based_move",
    ),
    "plugins.drives.pedal_car:Vehicle": ("VehiclePlugin",),
    "plugins.drives.velocity:VelocityControl": ("gz-sim-velocity-control-system", "VelocityControl"),
    "plugins.drives.track:TrackController": ("gz-sim-track-controller-system", "TrackController"),
    "plugins.drives.tracked:TrackedVehicle": (
        "gz-sim-tracked-vehicle-system",
        "SimpleTrackedVehiclePlugin",
        "WheelTrackedVehiclePlugin",
        "TrackedVehicle",
    ),
    "plugins.drives.slip:WheelSlip": (
        "gz-sim-wheel-slip-system",
        "WheelSlipPlugin",
        "gazebo_ros_wheel_slip",
        "WheelSlip",
    ),
    "plugins.environment.wind:WindEffects": ("gz-sim-wind-effects-system", "WindPlugin", "WindEffects"),
    "plugins.environment.buoyancy:Buoyancy": ("gz-sim-buoyancy-system", "Buoyancy"),
    "plugins.environment.buoyancy:ModelBuoyancy": ("BuoyancyPlugin",),
    "plugins.environment.lift_drag:LiftDrag": ("gz-sim-lift-drag-system", "LiftDragPlugin", "LiftDrag"),
    "plugins.environment.rotor:MulticopterMotor": (
        "gz-sim-multicopter-motor-model-system",
        "gazebo_motor_model",
        "MulticopterMotorModel",
    ),
    "plugins.environment.multicopter:MulticopterVelocityControl": (
        "gz-sim-multicopter-control-system",
        "MulticopterVelocityControl",
    ),
    "plugins.environment.thruster:Thruster": ("gz-sim-thruster-system", "Thruster"),
    "plugins.environment.hydrodynamics:Hydrodynamics": ("gz-sim-hydrodynamics-system", "Hydrodynamics"),
    "plugins.environment.buoyancy_engine:BuoyancyEngine": ("gz-sim-buoyancy-engine-system", "BuoyancyEngine"),
    "plugins.environment.advanced_lift_drag:AdvancedLiftDrag": ("gz-sim-advanced-lift-drag-system", "AdvancedLiftDrag"),
    "plugins.environment.lighter_than_air:LighterThanAirDynamics": (
        "gz-sim-lighter_than_air_dynamics-system",
        "LighterThanAirDynamics",
    ),
    "plugins.environment.spacecraft_thruster:SpacecraftThruster": (
        "gz-sim-spacecraft-thruster-model-system",
        "SpacecraftThrusterModel",
    ),
    "plugins.environment.actor_script:Script": ("bandstand-script",),
    "plugins.guidance.trajectory_follower:TrajectoryFollower": (
        "gz-sim-trajectory-follower-system",
        "TrajectoryFollower",
    ),
    "plugins.guidance.drive_to_pose:DriveToPose": ("gz-sim-drive-to-pose-controller-system", "DriveToPoseController"),
    "plugins.guidance.follow_actor:FollowActor": ("gz-sim-follow-actor-system", "FollowActor"),
    "plugins.guidance.wandering_actor:WanderingActor": ("ActorPlugin",),
    "plugins.guidance.random_velocity:RandomVelocity": ("RandomVelocityPlugin",),
    "plugins.guidance.keys_to_velocity:KeysToVelocity": ("KeysToCmdVelPlugin",),
    "plugins.buildings.elevator:Elevator": ("gz-sim-elevator-system", "Elevator"),
    "plugins.buildings.classic_elevator:ClassicElevator": ("ElevatorPlugin",),
    "plugins.buildings.ros_elevator:RosElevator": ("gazebo_ros_elevator",),
    "plugins.buildings.transporter:Transporter": ("TransporterPlugin",),
    "plugins.buildings.video:VideoScreen": ("gazebo_ros_video",),
    "plugins.buildings.occupied_regions:OccupiedRegions": ("SimEventsPlugin",),
    "plugins.buildings.rubble:Rubble": ("RubblePlugin",),
    "plugins.links.mud:Mud": ("MudPlugin",),
    "plugins.drives.slip_map:LookupWheelSlip": ("gz-sim-lookup-wheel-slip-system", "LookupWheelSlip"),
    "plugins.buildings.breadcrumbs:Breadcrumbs": ("gz-sim-breadcrumbs-system", "Breadcrumbs"),
    "plugins.buildings.performers:Performers": ("dummy",),
    "plugins.buildings.performers:PerformerDetector": ("gz-sim-performer-detector-system", "PerformerDetector"),
    "plugins.buildings.contain:Contain": ("ContainPlugin",),
    "plugins.buildings.lights:FlashLight": ("FlashLightPlugin", "LedPlugin"),
    "plugins.buildings.lights:BlinkVisual": ("BlinkVisualPlugin",),
    "plugins.buildings.attached_lights:AttachLight": ("AttachLightPlugin",),
    "plugins.comms.endpoint:CommsEndpoint": ("gz-sim-comms-endpoint-system", "CommsEndpoint"),
    "plugins.comms.broker:PerfectComms": ("gz-sim-perfect-comms-system", "PerfectComms"),
    "plugins.comms.radio:RadioComms": ("gz-sim-rf-comms-system", "RFComms"),
    "plugins.comms.acoustic:AcousticComms": ("gz-sim-acoustic-comms-system", "AcousticComms"),
    "plugins.joints.actuators:Actuators": ("ActuatorPlugin",),
    "plugins.joints.variable_gearbox:VariableGearbox": ("VariableGearboxPlugin",),
    "plugins.joints.breakable:BreakableJoint": ("BreakableJointPlugin",),
    "plugins.joints.keys:KeysToJoints": ("KeysToJointsPlugin",),
    "plugins.joints.gravity_compensation:GravityCompensation": ("GravityCompensationPlugin",),
    "plugins.joints.position:JointPositionController": (
        "gz-sim-joint-position-controller-system",
        "JointPositionController",
    ),
    "plugins.joints.velocity:JointController": ("gz-sim-joint-controller-system", "JointController"),
    "plugins.joints.force:ApplyJointForce": ("gz-sim-apply-joint-force-system", "ApplyJointForce"),
    "plugins.joints.initial_targets:HeldJoints": ("JointControlPlugin",),
    "plugins.joints.waving:WavingArm": ("JointTrajectoryPlugin",),
    "plugins.links.wrenches:ApplyLinkWrench": ("gz-sim-apply-link-wrench-system", "ApplyLinkWrench"),
    "plugins.links.wrenches:LinkForce": ("gazebo_ros_force",),
    "plugins.links.initial_velocity:InitialVelocity": ("InitialVelocityPlugin",),
    "plugins.links.detachable:DetachableJoint": ("gz-sim-detachable-joint-system", "DetachableJoint"),
    "plugins.links.attacher:LinkAttacher": ("gazebo_ros_link_attacher",),
    "plugins.links.attacher:IfraLinkAttacher": ("gazebo_link_attacher",),
    "plugins.links.grasp_fix:GraspFix": ("gazebo_grasp_fix",),
    "plugins.links.hand_of_god:HandOfGod": ("gazebo_ros_hand_of_god",),
    "plugins.links.harness:Harness": ("HarnessPlugin", "gazebo_ros_harness"),
    "plugins.links.suction:SuctionCup": ("bandstand-suction",),
    "plugins.links.vacuum:VacuumGripper": ("gazebo_ros_vacuum_gripper",),
    "plugins.publishers.joint_states:JointStatePublisher": (
        "gz-sim-joint-state-publisher-system",
        "gazebo_ros_joint_state_publisher",
        "JointStatePublisher",
    ),
    "plugins.publishers.poses:PosePublisher": ("gz-sim-pose-publisher-system", "PosePublisher"),
    "plugins.publishers.ground_truth:OdometryPublisher": ("gz-sim-odometry-publisher-system", "OdometryPublisher"),
    "plugins.publishers.ground_truth:P3d": ("gazebo_ros_p3d",),
    "plugins.publishers.touch:Touch": ("gz-sim-touchplugin-system", "TouchPlugin"),
    "plugins.publishers.triggered:TriggeredPublisher": ("gz-sim-triggered-publisher-system", "TriggeredPublisher"),
    "plugins.publishers.battery:LinearBattery": ("gz-sim-linearbatteryplugin-system", "LinearBatteryPlugin"),
    "plugins.publishers.battery:BatteryConsumer": ("LinearBatteryConsumerPlugin",),
    "plugins.publishers.energy:KineticEnergyMonitor": ("gz-sim-kinetic-energy-monitor-system", "KineticEnergyMonitor"),
    "plugins.publishers.link_imu:LinkImu": ("gazebo_ros_imu",),
    "plugins.hector.imu:HectorImu": ("hector_gazebo_ros_imu",),
    "plugins.hector.gps:HectorGps": ("hector_gazebo_ros_gps",),
    "plugins.hector.magnetometer:HectorMagnetometer": ("hector_gazebo_ros_magnetic",),
    "plugins.publishers.trails:LinkPlot": ("LinkPlot3DPlugin",),
    "plugins.ros2_control.manager:ControllerManager": (
        "gz_ros2_control-system",
        "ign_ros2_control-system",
        "gazebo_ros2_control",
        "gazebo_ros_control",
    ),
    "plugins.ros2_control.gazebo_trajectories:JointTrajectoryController": (
        "gz-sim-joint-trajectory-controller-system",
        "JointTrajectoryController",
    ),
    "plugins.ros2_control.gazebo_trajectories:JointPoseTrajectory": ("gazebo_ros_joint_pose_trajectory",),
    "plugins.ros2_control.mimic:MimicJoint": (
        "roboticsgroup_gazebo_mimic_joint_plugin",
        "roboticsgroup_upatras_gazebo_mimic_joint_plugin",
        "gazebo_mimic_joint_plugin",
        "mimic_joint_plugin",
    ),
    "plugins.classic.state:WorldState": ("gazebo_ros_state",),
    "plugins.classic.properties:WorldProperties": ("gazebo_ros_properties",),
    "plugins.mapper.plugin:Mapper": ("bandstand-mapper",),
    "plugins.sensing.wrench:WrenchPublisher": ("gazebo_ros_ft_sensor", "gazebo_ros_f3d"),
    "plugins.sensing.pressure:Pressure": ("PressurePlugin",),
    "plugins.sensing.audio:LogicalAudio": ("gz-sim-logicalaudiosensorplugin-system", "LogicalAudioSensorPlugin"),
    "plugins.sensing.optical_tactile:OpticalTactile": ("gz-sim-opticaltactileplugin-system", "OpticalTactilePlugin"),
    "sensors.environment:EnvironmentTable": ("gz-sim-environment-preload-system", "EnvironmentPreload"),
    "sensors.cameras.flare:LensFlare": ("gz-sim-lens-flare-system", "LensFlareSensorPlugin", "LensFlare"),
    "sensors.cameras.labels:Label": ("gz-sim-label-system", "Label"),
    "sensors.cameras.thermal:Temperature": ("gz-sim-thermal-system", "Thermal"),
    "sensors.cameras.thermal:ThermalRange": ("gz-sim-thermal-sensor-system", "ThermalSensor"),
    "sensors.cameras.realsense:RealSense": ("realsense_gazebo_plugin",),
}
"""The libraries that each answers to, as `library_name` reduces them, and the names of its classes in gz-sim."""

SENSORS: dict[str, tuple[str, ...]] = {
    "sensors.air:AirPressure": ("air_pressure",),
    "sensors.air:AirSpeed": ("air_speed",),
    "sensors.air:Altimeter": ("altimeter",),
    "sensors.cameras.color:ColorCamera": ("camera",),
    "sensors.cameras.color:MultiCamera": ("multicamera",),
    "sensors.cameras.color:WideAngleCamera": ("wideanglecamera", "wide_angle_camera"),
    "sensors.cameras.depth:DepthCamera": ("depth", "depth_camera"),
    "sensors.cameras.depth:RgbdCamera": ("rgbd", "rgbd_camera"),
    "sensors.cameras.labels:SegmentationCamera": ("segmentation", "segmentation_camera"),
    "sensors.cameras.boxes:BoundingBoxCamera": ("boundingbox", "boundingbox_camera"),
    "sensors.cameras.thermal:ThermalCamera": ("thermal", "thermal_camera"),
    "sensors.contact:ContactSensor": ("contact",),
    "sensors.dvl:DopplerVelocityLog": ("dvl",),
    "sensors.encoder:Encoder": ("encoder",),
    "sensors.environment:EnvironmentalSensor": ("environmental_sensor",),
    "sensors.force_torque:ForceTorque": ("force_torque",),
    "sensors.imu:ImuSensor": ("imu",),
    "sensors.lidar:Lidar": ("ray", "lidar", "gpu_ray", "gpu_lidar"),
    "sensors.logical_camera:LogicalCamera": ("logical_camera",),
    "sensors.magnetometer:Magnetometer": ("magnetometer",),
    "sensors.navsat:NavSat": ("navsat", "gps"),
    "sensors.sonar:Proximity": ("proximity",),
    "sensors.radio:RfidReader": ("rfid",),
    "sensors.radio:RfidTag": ("rfidtag",),
    "sensors.sonar:Sonar": ("sonar",),
    "sensors.tactile:TactilePad": ("tactile",),
    "sensors.radio:WirelessReceiver": ("wireless_receiver",),
    "sensors.radio:WirelessTransmitter": ("wireless_transmitter",),
}
"""The types of ``<sensor>`` that each serves."""

CONTROLLER_MANAGER = "plugins.ros2_control.manager:ControllerManager"
"""It may run on a model that names no plugin."""
ADDED_MASS = "plugins.environment.added_mass:FluidAddedMass"
"""It runs on each model whose links have added mass."""


def stock_class(home: str) -> type[Plugin]:
    """Import the class that a row names, as ``module:Class`` within bandstand."""
    kind: type[Plugin] = resolve_name(f"bandstand.{home}")
    return kind


def sensor_types() -> list[str]:
    """Return every type of ``<sensor>`` that is simulated."""
    return [name for names in SENSORS.values() for name in names]


def sensor_class(sensor_type: str) -> "type[SensorPlugin] | None":
    """Import the stock class that serves a type of ``<sensor>``, if there is one. What follows a slash is its own."""
    family = sensor_type.partition("/")[0]
    return next((resolve_name(f"bandstand.{home}") for home, names in SENSORS.items() if family in names), None)


def plugin_classes_for(filename: str, name: str) -> list[type[Plugin]]:
    """Return the stock plugins that a ``<plugin>`` element may mean."""
    wanted = {library_name(filename), name.rpartition("::")[2]}
    return [stock_class(home) for home, names in PLUGINS.items() if wanted.intersection(names)]
