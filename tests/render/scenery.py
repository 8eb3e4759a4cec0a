"""Small worlds for the tests of rays and pixels, and a plain ray caster to hold the kernels to."""

import numpy as np

from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.layout import Layout
from bandstand.scene.model import Collision, LinkDescription, ModelDescription, VisualDescription
from bandstand.scene.shapes import Mesh
from bandstand.scene.triangles import triangles
from bandstand.scene.world import World
from bandstand.support.errors import Findings, Source

at = Pose.from_xyz_rpy


def thing(shape, pose=IDENTITY, *, lights=(), **look):
    """A link whose one shape is both its collision and its visual."""
    collision = Collision(name="collision", shape=shape, laser_retro=look.get("laser_retro", 0.0))
    visual = VisualDescription(name="visual", shape=shape, source=Source("scene.sdf", 7), **look)
    return LinkDescription(name="link", pose=pose, collisions=(collision,), visuals=(visual,), lights=lights)


def layout_of(*links, **world):
    models = tuple(ModelDescription(name=f"thing{index}", links=(link,)) for index, link in enumerate(links))
    return Layout(World(name="world", models=models, **world))


def mesh_file(path, vertices, faces):
    lines = [f"v {x!r} {y!r} {z!r}" for x, y, z in np.asarray(vertices, float).tolist()]
    path.write_text("\n".join(lines + [f"f {a + 1} {b + 1} {c + 1}" for a, b, c in faces]) + "\n")
    return Mesh(path)


def lumpy_ball(path, rings, seed=0):
    """Return a closed mesh about 1 m in radius, all of which is seen from its centre, with its vertices and faces."""
    polar, azimuth = np.meshgrid(
        np.arange(1, rings) * np.pi / rings, np.arange(rings) * 2 * np.pi / rings, indexing="ij"
    )
    around = np.stack((np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)), -1)
    vertices = np.concatenate((around.reshape(-1, 3), [(0, 0, 1), (0, 0, -1)]))
    vertices *= np.random.default_rng(seed).uniform(0.95, 1.05, (len(vertices), 1))
    top, last, faces = len(vertices) - 2, (rings - 2) * rings, []
    for this in range(rings):
        following = (this + 1) % rings
        faces += [(top, this, following), (top + 1, last + following, last + this)]
        for row in range(0, last, rings):
            a, b, c, d = row + this, row + rings + this, row + rings + following, row + following
            faces += [(a, b, c), (a, c, d)]
    return mesh_file(path, vertices, faces), vertices, np.array(faces)


def unit(vectors):
    vectors = np.asarray(vectors, float).reshape(-1, 3)
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def random_pose(random, reach):
    return Pose(random.uniform(-reach, reach, 3), random.normal(size=4))


def plain_cast(layout, pose, directions, near, far, *, two_sided):
    """Test every ray against every visual's every triangle (Möller and Trumbore). Return distances and links."""
    rays = (np.asarray(directions, float) @ pose.rotation.T)[:, None]
    nearest, links = np.full(len(rays), np.inf), np.full(len(rays), -1)
    for index, placed in enumerate(layout.links):
        for visual in placed.link.visuals:
            for part in triangles(visual.shape, visual.source, Findings()):
                a, b, c = (placed.pose @ visual.pose).apply(part.vertices)[part.faces].transpose(1, 0, 2)
                p, q = np.cross(rays, c - a), np.cross(pose.position - a, b - a)
                determinant = np.sum(p * (b - a), -1)
                with np.errstate(all="ignore"):
                    u, v = np.sum(p * (pose.position - a), -1) / determinant, np.sum(rays * q, -1) / determinant
                    t = np.sum(q * (c - a), -1) / determinant
                    hit = (
                        (u >= 0) & (v >= 0) & (u + v <= 1) & (t >= near) & (t <= far) & (two_sided | (determinant > 0))
                    )
                t = np.where(hit, t, np.inf).min(1)
                links[t < nearest] = index
                nearest = np.minimum(nearest, t)
    return nearest, links


def rays_of(camera):
    """Return the unit vector through each pixel, with x ahead and z up, and the distance along it to a depth of 1."""
    right, down, ahead = camera.rays().reshape(-1, 3).T
    directions = np.column_stack((ahead, -right, -down))
    lengths = np.linalg.norm(directions, axis=1)
    return directions / lengths[:, None], lengths
