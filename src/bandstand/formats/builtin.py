"""The two models that nearly every Gazebo world includes, and that need no files here."""

from math import hypot

from bandstand.formats.inertia import SDF_INERTIAL
from bandstand.geometry.material import Material
from bandstand.geometry.pose import Pose
from bandstand.scene.dynamics import Surface
from bandstand.scene.model import Collision, LightDescription, LinkDescription, ModelDescription, VisualDescription
from bandstand.scene.shapes import Plane


def ground_plane() -> ModelDescription:
    """Return Gazebo's ground. Its friction is so high that whatever stands on it decides how much there is."""
    grey = Material(name="Gazebo/Grey", ambient=(0.3, 0.3, 0.3, 1.0), diffuse=(0.7, 0.7, 0.7, 1.0))
    link = LinkDescription(
        name="link",
        collisions=(Collision(name="collision", shape=Plane(), surface=Surface(mu=100.0, mu2=50.0)),),
        visuals=(VisualDescription(name="visual", shape=Plane(), material=grey, cast_shadows=False),),
        inertial=SDF_INERTIAL,
    )
    return ModelDescription(name="ground_plane", static=True, links=(link,))


def sun() -> LightDescription:
    """Return Gazebo's ``model://sun``, a directional light that casts shadows."""
    length = hypot(-0.5, 0.1, -0.9)
    return LightDescription(
        name="sun",
        type="directional",
        pose=Pose((0, 0, 10)),
        direction=(-0.5 / length, 0.1 / length, -0.9 / length),
        diffuse=(0.8, 0.8, 0.8, 1.0),
        specular=(0.2, 0.2, 0.2, 1.0),
        cast_shadows=True,
        range=1000.0,
        attenuation=(0.9, 0.01, 0.001),
    )
