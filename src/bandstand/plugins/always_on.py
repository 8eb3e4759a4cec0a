"""Plugins that are not needed: they switch on what is always on here, or serve only Gazebo's window or logs."""

_SYSTEMS = (
    "physics",
    "sensors",
    "scene-broadcaster",
    "user-commands",
    "air-pressure",
    "air-speed",
    "altimeter",
    "contact",
    "cpu-lidar",
    "dvl",
    "environmental-sensor",
    "forcetorque",
    "imu",
    "logical-camera",
    "magnetometer",
    "navsat",
)

_CLASSIC_SENSORS = (
    "Camera",
    "Contact",
    "DepthCamera",
    "ForceTorque",
    "GpuRay",
    "ImuSensor",
    "MultiCamera",
    "Ray",
    "Sonar",
)

ALWAYS_ON = (
    *(f"gz-sim-{system}-system" for system in _SYSTEMS),
    *(f"lib{sensor}Plugin.so" for sensor in _CLASSIC_SENSORS),
)

WINDOW_AND_LOGS = {
    "gz-sim-log-system": "Gazebo's own log. To record a run, pass --record",
    "gz-sim-log-video-recorder-system": "a video of Gazebo's own log",
    "gz-sim-camera-video-recorder-system": "a video that Gazebo saves on request",
    "gz-sim-collada-world-exporter-system": "a mesh of the world that Gazebo saves",
    "AmbientOcclusionVisualPlugin": "the shading in Gazebo's window",
    "RestWebPlugin": "Gazebo's log on a web server",
}
"""Libraries that change no motion and no message, with what each is for. Their findings have no impact."""
