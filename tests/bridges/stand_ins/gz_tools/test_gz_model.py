import pytest

START = "\nRequesting state for world [yard]...\n\n"
POSE = """Model: [7]
  - Name: cart
  - Pose [ XYZ (m) ] [ RPY (rad) ]:
    [1.000000 2.000000 0.250000]
    [0.000000 0.000000 0.500000]
"""
JOINT = """- Joint [14]
  - Name: pivot
  - Parent: cart [7]
  - Type: revolute
  - Parent Link: body [8]
  - Child Link: arm [13]
  - Pose [ XYZ (m) ] [ RPY (rad) ]:
    [0.000000 0.000000 0.000000]
    [0.000000 0.000000 0.000000]
  - Axis unit vector [ XYZ ]:
    [0 0 1]
"""
SENSOR = """- Sensor [12]
  - Name: touch
  - Parent: cart [7]
  - Pose [ XYZ (m) ] [ RPY (rad) ]:
    [0.000000 0.000000 0.000000]
    [0.000000 0.000000 0.000000]
"""
LINK = """  - Link [8]
    - Name: body
    - Parent: cart [7]
    - Mass (kg): 2.000000
    - Inertial Pose [ XYZ (m) ] [ RPY (rad) ]:
      [0.100000 0.000000 0.000000]
      [0.000000 0.000000 0.000000]
    - Inertial Matrix (kg.m^2):
      [0.100000 0.000000 0.000000]
      [0.000000 0.200000 0.000000]
      [0.000000 0.000000 0.250000]
    - Pose [ XYZ (m) ] [ RPY (rad) ]:
      [0.000000 0.000000 0.000000]
      [0.000000 0.000000 0.000000]
    - Sensor [11]
      - Name: imu
"""


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("--list", "Available models:\n    - floor\n    - cart\n"),
        ("-m cart -p", POSE),
        ("-m cart -j pivot", JOINT),
        ("-m cart -j", JOINT),
        ("-m cart -l body -s touch", SENSOR),
        ("-m none", "No model named <none> was found\n"),
        ("-m cart -l none", ""),
    ],
)
def test_it_prints_what_gazebo_does_but_for_the_signs_of_zeros(gz, options, text):
    assert gz(f"gz model {options}") == (0, START + text, "")


def test_a_whole_model_has_its_pose_its_links_and_its_joints(gz):
    out = gz("ign model -m cart").out
    assert out.startswith(START + POSE + LINK)
    assert out.endswith("".join(f"  {line}\n" for line in JOINT.splitlines()))
