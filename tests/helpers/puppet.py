"""A small skinned figure in COLLADA, and captured motion for it in BVH.

Like Gazebo's people it faces x, with its hips at the origin, and each bone lies along its own y. At rest its leg hangs
straight down, with a cube 0.2 m wide round the foot, 0.8 m below the hip. Its trunk is another cube, 0.4 m up.
"""

from math import pi

import numpy as np

from bandstand import Pose
from bandstand.geometry import primitives

at = Pose.from_xyz_rpy
HIPS = at(roll=pi / 2, yaw=pi / 2)
BONES = {
    "hips": ("", HIPS),
    "leg": ("hips", at(yaw=pi)),
    "foot": ("leg", at(0, 0.8, 0)),
    "spine": ("hips", at(0, 0.1, 0)),
    "arm": ("spine", at(0, 0.4, 0, yaw=-1.2)),
    "hand": ("arm", at(0, 0.3, 0)),
}
KICK = {
    "hips": [at(x, y, 1) @ HIPS for x, y in ((0, 0), (0.5, 0.1), (2, 0))],
    "leg": [at(roll=-angle) @ BONES["leg"][1] for angle in (0, pi / 2, 0)],
}
"""Keys at 0, 1 and 2 s. The hips advance 0.5 m and then 1.5 m, while the leg swings up to point ahead, and back."""

CAPTURE = """HIERARCHY
ROOT Root
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Yrotation Xrotation
  JOINT Thigh
  {
    OFFSET 0 0 0
    CHANNELS 3 Zrotation Yrotation Xrotation
    JOINT Ankle
    {
      OFFSET 3 -7 0
      CHANNELS 3 Zrotation Yrotation Xrotation
      End Site
      {
        OFFSET 0 0 1
      }
    }
  }
  JOINT Back
  {
    OFFSET 0 1 0
    CHANNELS 3 Zrotation Xrotation Yrotation
    JOINT Shoulder
    {
      OFFSET 0 4 1
      CHANNELS 3 Zrotation Yrotation Xrotation
      JOINT Wrist
      {
        OFFSET 3 0 0
        CHANNELS 3 Zrotation Yrotation Xrotation
        End Site
        {
          OFFSET 1 0 0
        }
      }
    }
  }
}
MOTION
Frames: 2
Frame Time: 2
0 10 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
1 10 5 10 30 5 -20 10 -50 0 0 15 10 20 30 40 -30 20 5 0 0
"""


def _words(values):
    return " ".join(f"{each:.9g}" for each in np.ravel(values))


def _source(name, values, stride):
    return (
        f"<source id='{name}'><float_array id='{name}-array' count='{np.size(values)}'>{_words(values)}</float_array>"
        f"<technique_common><accessor source='#{name}-array' count='{np.size(values) // stride}' stride='{stride}'/>"
        "</technique_common></source>"
    )


def channel(target, times, values):
    """An animation of one of a bone's transforms, as in ``leg/transform``."""
    name = target.replace("/", "-").replace(".", "-")
    return (
        f"<animation>{_source(f'{name}-in', times, 1)}{_source(f'{name}-out', values, np.size(values) // len(times))}"
        f"<sampler id='{name}'><input semantic='INPUT' source='#{name}-in'/>"
        f"<input semantic='OUTPUT' source='#{name}-out'/></sampler>"
        f"<channel source='#{name}' target='{target}'/></animation>"
    )


def puppet(keys=KICK, *, unit=1.0, more=""):
    """Return the text of the file, with lengths in a `unit` of so many metres, and `more` channels."""

    def matrix(pose):
        return Pose(pose.position / unit, pose.wxyz).matrix

    def placed(name):
        return placed(BONES[name][0]) @ BONES[name][1] if name else Pose()

    def node(name):
        inside = "".join(node(child) for child, (parent, _) in BONES.items() if parent == name)
        transform = f"<matrix sid='transform'>{_words(matrix(BONES[name][1]))}</matrix>"
        return f"<node id='{name}' name='{name}' sid='{name}' type='JOINT'>{transform}{inside}</node>"

    cube = primitives.box((0.2, 0.2, 0.2))
    vertices = np.vstack([at(z=z).apply(cube.vertices) for z in (-0.8, 0.4)]) / unit
    faces, count = np.vstack((cube.faces, cube.faces + len(cube.vertices))), len(vertices)
    pairs = [(list(BONES).index(bone), 0) for bone in ("foot", "spine") for _ in cube.vertices]
    joints = "<input semantic='JOINT' source='#joints' offset='0'/>"
    channels = "".join(
        channel(f"{name}/transform", range(len(poses)), [*map(matrix, poses)]) for name, poses in keys.items()
    )
    return f"""<COLLADA xmlns='http://www.collada.org/2005/11/COLLADASchema' version='1.4.1'>
<asset><unit meter='{unit}'/><up_axis>Z_UP</up_axis></asset>
<library_geometries><geometry id='body'><mesh>{_source("positions", vertices, 3)}
<vertices id='corners'><input semantic='POSITION' source='#positions'/></vertices>
<triangles count='{len(faces)}'><input semantic='VERTEX' source='#corners' offset='0'/>
<p>{_words(faces)}</p></triangles>
</mesh></geometry></library_geometries>
<library_animations>{channels}{more}</library_animations>
<library_controllers><controller id='skin'><skin source='#body'>
<bind_shape_matrix>{_words(np.eye(4))}</bind_shape_matrix>
<source id='joints'><Name_array count='{len(BONES)}'>{" ".join(BONES)}</Name_array></source>
{_source("bound", [matrix(placed(name).inverse()) for name in BONES], 16)}{_source("weights", [1], 1)}
<joints>{joints}<input semantic='INV_BIND_MATRIX' source='#bound'/></joints>
<vertex_weights count='{count}'>{joints}<input semantic='WEIGHT' source='#weights' offset='1'/>
<vcount>{_words([1] * count)}</vcount><v>{_words(pairs)}</v></vertex_weights>
</skin></controller></library_controllers>
<library_visual_scenes><visual_scene id='scene'>{node("hips")}
<node id='figure'><instance_controller url='#skin'><skeleton>#hips</skeleton></instance_controller></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url='#scene'/></scene>
</COLLADA>"""
