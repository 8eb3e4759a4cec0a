"""Builds the interface packages that PyPI's ROS lacks into the peer's environment, with ROS's own generators.

Their definitions are bandstand's, so the peer checks the wire format and the protocols, and not the lists of fields.
"""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

INTERFACES = Path(__file__).parents[3] / "src/bandstand/messages/interfaces"
WANTED = {
    "tf2_msgs": "msg/TFMessage",
    "control_msgs": "msg/JointTolerance msg/JointComponentTolerance action/FollowJointTrajectory "
    "msg/GripperCommand action/GripperCommand",
    "simulation_interfaces": "msg/Result msg/EntityState srv/SpawnEntity srv/DeleteEntity srv/GetEntityState",
    "controller_manager_msgs": "msg/ChainConnection msg/ControllerState srv/ListControllers srv/LoadController "
    "srv/ConfigureController srv/SwitchController",
}
USED = ("builtin_interfaces", "std_msgs", "geometry_msgs", "trajectory_msgs", "action_msgs", "service_msgs")


def definitions(package):
    if package == "tf2_msgs":
        return {"msg/TFMessage": "geometry_msgs/TransformStamped[] transforms\n"}
    _, *rest = re.split(r"^((?:msg|srv|action)/\w+)$", (INTERFACES / f"{package}.txt").read_text(), flags=re.MULTILINE)
    texts = dict(zip(rest[::2], rest[1::2], strict=True))
    return {name: texts[name].lstrip("\n") for name in WANTED[package].split()}


def build(package, texts, folder):
    files = {f"{name}.{name.partition('/')[0]}": text for name, text in texts.items()}
    used = [each for each in USED if each in "".join(texts.values()) or each == "service_msgs"]
    used += ["action_msgs"] if any(name.startswith("action/") for name in texts) else []
    found = "".join(f"find_package({each} REQUIRED)\n" for each in ("ament_cmake", "rosidl_default_generators", *used))
    files["CMakeLists.txt"] = (
        f"cmake_minimum_required(VERSION 3.20)\nproject({package})\n{found}"
        f"rosidl_generate_interfaces({package} {' '.join(files)} DEPENDENCIES {' '.join(used)})\nament_package()\n"
    )
    files["package.xml"] = (
        f"<package format='3'><name>{package}</name><version>0.0.0</version><description>For tests.</description>"
        "<maintainer email='tests@example.org'>bandstand</maintainer><license>none</license>"
        "<buildtool_depend>rosidl_default_generators</buildtool_depend><depend>action_msgs</depend>"
        "<member_of_group>rosidl_interface_packages</member_of_group></package>"
    )
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    settings = {"CMAKE_INSTALL_PREFIX": sys.prefix, "CMAKE_PREFIX_PATH": sys.prefix, "BUILD_TESTING": "OFF"}
    settings["Python3_EXECUTABLE"] = sys.executable
    path = f"{sys.prefix}/bin{os.pathsep}{os.environ['PATH']}"
    for arguments in (
        ["-S", ".", "-B", "build", *(f"-D{name}={value}" for name, value in settings.items())],
        ["--build", "build", "--target", "install", "--parallel", "2"],
    ):
        environment = os.environ | {"AMENT_PREFIX_PATH": sys.prefix, "PATH": path}
        done = subprocess.run(["cmake", *arguments], cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"cannot build {package}:\n{done.stdout[-2000:]}{done.stderr[-4000:]}")


def mend_paths():
    """The wheels name the folders of Python's and NumPy's headers on the machine that built them."""
    for file in Path(sys.prefix).glob("share/*/cmake/*generator_pyExport.cmake"):
        text = re.sub(r"/opt/python/[\w-]+/include/python[\d.]+", sysconfig.get_path("include"), file.read_text())
        file.write_text(
            re.sub(r"/opt/python/[\w-]+/lib/python[\d.]+/site-packages", sysconfig.get_path("purelib"), text)
        )


if __name__ == "__main__":
    mend_paths()
    for package in WANTED:
        texts, stamp = definitions(package), Path(sysconfig.get_path("purelib")) / package / "built_from"
        if not (stamp.is_file() and stamp.read_text() == repr(texts)):
            with tempfile.TemporaryDirectory() as folder:
                build(package, texts, Path(folder))
            stamp.write_text(repr(texts))
