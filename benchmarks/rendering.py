"""Cameras and a 3D lidar on one core, beside MuJoCo's own renderer on llvmpipe and its ``mj_multiRay``.

    python benchmarks/rendering.py [--frames N] [--pictures FOLDER]

Both sides get the same triangles and textures of the AWS warehouse, with no shadows and one sample a pixel. The sensor
moves for every frame, the two sides take turns, and each figure is the median over the rounds of the mean CPU time.
MuJoCo's renderer needs PyOpenGL and Mesa's EGL. Without them, only the lidar is compared.
"""

import argparse
import os
import time
from dataclasses import replace
from pathlib import Path

os.environ.update(MUJOCO_GL="egl", EGL_PLATFORM="surfaceless", LIBGL_ALWAYS_SOFTWARE="1", LP_NUM_THREADS="0")

import mujoco
import numpy as np
from gazebo.world_files import world_file
from PIL import Image
from worlds import SHARED

from bandstand.formats.reading import read
from bandstand.geometry.pose import Pose
from bandstand.render.pinhole import Pinhole
from bandstand.render.rays import RayCaster
from bandstand.render.renderer import Renderer
from bandstand.render.surfaces import material_of, parts_of, placed_surfaces
from bandstand.render.transforms import described_poses
from bandstand.scene.layout import Layout
from bandstand.support.errors import Findings

WAREHOUSE = (
    "corpus/aws_small_warehouse/aws_robomaker_small_warehouse_world/worlds/small_warehouse/small_warehouse.world"
)
CAMERA = Pinhole.from_fov(640, 480, 1.047, near=0.1, far=50)
ROUNDS = 5
SENSOR_FROM_OPENGL = Pose.from_matrix(np.array(((0, 0, -1), (-1, 0, 0), (0, 1, 0))))


def tour(count, reach, height):
    """Poses along a thin ellipse, which is the warehouse's main aisle, turning three times on the way."""
    turns = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return [Pose.from_xyz_rpy(0.6 + 0.3 * np.cos(turn), reach * np.sin(turn), height, yaw=3 * turn) for turn in turns]


def beams(rings, samples):
    pitch, yaw = np.meshgrid(np.linspace(-0.39, 0.39, rings), np.arange(samples) * 2 * np.pi / samples, indexing="ij")
    directions = np.stack((np.cos(pitch) * np.cos(yaw), np.cos(pitch) * np.sin(yaw), np.sin(pitch)), axis=-1)
    return directions.reshape(-1, 3).astype(np.float32)


def milliseconds(sides, poses):
    """Return each side's time for one pose."""
    times = np.empty((ROUNDS + 1, len(sides)))
    for row in times:
        for column, side in enumerate(sides):
            start = time.process_time()
            for pose in poses:
                side(pose)
            row[column] = 1000 * (time.process_time() - start) / len(poses)
    return np.median(times[1:], axis=0)  # the first round compiles


class Peer:
    """The same visuals in MuJoCo."""

    def __init__(self, layout):
        spec, meshes = mujoco.MjSpec(), {}
        for link, visual in placed_surfaces(layout, "visuals"):
            pose = layout.links[link].pose @ visual.pose
            for part in parts_of(visual, Findings()):
                if part not in meshes:
                    meshes[part] = self._add_mesh(spec, f"part{len(meshes)}", part, material_of(visual, part))
                name, kind = meshes[part], mujoco.mjtGeom.mjGEOM_MESH
                spec.worldbody.add_geom(
                    type=kind, meshname=name, material=name, pos=pose.xyz, quat=pose.wxyz, contype=0, conaffinity=0
                )
        for light in layout.world.lights:
            spec.worldbody.add_light(pos=light.pose.xyz, castshadow=False, cutoff=90, exponent=0)
        fovy = np.degrees(2 * np.arctan(CAMERA.height / 2 / CAMERA.fy))
        spec.worldbody.add_body(mocap=True).add_camera(name="camera", fovy=fovy, quat=SENSOR_FROM_OPENGL.wxyz)
        spec.visual.quality.offsamples, spec.stat.extent = 0, 1
        spec.visual.map.znear, spec.visual.map.zfar = CAMERA.near, CAMERA.far
        spec.visual.headlight.diffuse, spec.visual.headlight.ambient = (0, 0, 0), (0.5, 0.5, 0.5)
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        mujoco.mj_forward(self.model, self.data)
        try:
            self.renderer = mujoco.Renderer(self.model, CAMERA.height, CAMERA.width)
        except ImportError as error:
            self.renderer = None
            print(f"MuJoCo's renderer is left out. {error}\n")

    def _add_mesh(self, spec, name, part, material):
        mesh = spec.add_mesh(name=name, uservert=part.vertices.ravel(), userface=part.faces.ravel())
        mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
        look = spec.add_material(name=name, rgba=material.diffuse, specular=0)
        if material.texture and part.uv is not None:
            mesh.usertexcoord = (part.uv * (1, -1)).ravel()
            image, kind = Image.open(material.texture).convert("RGB"), mujoco.mjtTexture.mjTEXTURE_2D
            spec.add_texture(name=name, type=kind, width=image.width, height=image.height).data = image.tobytes()
            look.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
        return name

    def render(self, pose, *, depth):
        self.data.mocap_pos[0], self.data.mocap_quat[0] = pose.xyz, pose.wxyz
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_camlight(self.model, self.data)
        (self.renderer.enable_depth_rendering if depth else self.renderer.disable_depth_rendering)()
        self.renderer.update_scene(self.data, "camera")
        return self.renderer.render()

    def cast(self, pose, directions):
        geoms, distances = np.empty(len(directions), np.int32), np.empty(len(directions))
        rays = (directions @ pose.rotation.T).ravel()
        mujoco.mj_multiRay(
            self.model, self.data, pose.position, rays, None, True, -1, geoms, distances, None, len(directions), 50
        )
        return distances


def warehouse(frames, pictures):
    layout = Layout(read(SHARED / WAREHOUSE, Findings()))
    renderer, caster = Renderer(layout, Findings(), threads=1), RayCaster(layout, Findings(), surfaces="visuals")
    renderer.set_ambience(replace(renderer.ambience, shadows=False))
    peer, links, lidar, poses = Peer(layout), described_poses(layout), beams(64, 1024), tour(frames, 8, 0.8)

    def render(pose, **outputs):
        renderer.move(*links)
        return renderer.render(pose, CAMERA, antialias=False, **outputs)

    def cast(pose):
        caster.move(*links)
        return caster.cast(pose, lidar, 0, 50)

    rows = [("Lidar 64×1024", 5, cast, lambda pose: peer.cast(pose, lidar))]
    if peer.renderer:
        rows += [
            (
                "Depth 640×480",
                4,
                lambda pose: render(pose, depth=True).depth,
                lambda pose: peer.render(pose, depth=True),
            ),
            (
                "RGB 640×480",
                3,
                lambda pose: render(pose, color=True).color,
                lambda pose: peer.render(pose, depth=False),
            ),
        ]
    print("| In the AWS warehouse | bandstand, ms | MuJoCo, ms | Ratio | Target | Agree to 1 mm |\n" + "|---" * 6 + "|")
    for name, target, *sides in rows:
        ours, theirs = milliseconds(sides, poses)
        mine, other = (np.concatenate([side(pose) for pose in poses[:: max(frames // 4, 1)]]) for side in sides)
        agreement = f"{np.mean(np.abs(mine - other) < 1e-3):.1%}" if mine.ndim < 3 else ""
        print(f"| {name} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}× | {target}× | {agreement} |", flush=True)
        if pictures and mine.ndim == 3:
            pictures.mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.hstack((mine, other))).save(pictures / "warehouse.png")
    if peer.renderer:
        peer.renderer.close()


def cameras(frames):
    """The `cameras` world's two images. At 30 Hz and 12 times real time, they have about 2 ms."""
    layout = Layout(read(world_file("cameras"), Findings()))
    renderer, links = Renderer(layout, Findings(), threads=1), described_poses(layout)
    small, large = (Pinhole.from_fov(*size, 1.047, near=0.1, far=20) for size in ((320, 240), (640, 480)))

    def both(pose):
        renderer.move(*links)
        return renderer.render(pose, small, color=True), renderer.render(pose, large, depth=True)

    [time_taken] = milliseconds([both], tour(frames, 2, 0.1))
    print(f"\nThe cameras world, 320×240 RGB and 640×480 depth: {time_taken:.2f} ms for the pair.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=24, help="poses in each round")
    parser.add_argument("--pictures", type=Path, help="a folder for both renderers' pictures, side by side")
    arguments = parser.parse_args()
    if not (SHARED / WAREHOUSE).is_file():
        parser.error(f"{SHARED} does not hold the corpus: set BANDSTAND_SHARED.")
    warehouse(arguments.frames, arguments.pictures)
    cameras(arguments.frames)


if __name__ == "__main__":
    main()
