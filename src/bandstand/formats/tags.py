"""Every tag of SDF and URDF, and what becomes of it. docs/reference/tags.md is generated from this table.

A section is a kind of element. Its keys are paths from that element, ending in ``@name`` for an attribute. After
``=`` come the values that ask for nothing, with ``|`` between them and commas for spaces.
"""

from dataclasses import dataclass
from typing import Literal

from bandstand.support.errors import Impact

Status = Literal["supported", "approximated", "ignored", "harmless"]


@dataclass(frozen=True, slots=True)
class TagSupport:
    """What becomes of one tag, and the note that the reference and findings give about it."""

    status: Status
    note: str = ""
    defaults: tuple[str, ...] = ()
    impact: Impact = "behaviour"
    """What it changes that the tag is ignored."""


Section = dict[str, TagSupport]
Table = dict[str, Section]


def _tags(status: Status, keys: str, note: str = "", under: str = "", impact: Impact = "behaviour") -> Section:
    section = {}
    for key in keys.split():
        path, _, defaults = key.partition("=")
        values = tuple(value.replace(",", " ") for value in defaults.split("|") if value)
        section[f"{under}/{path}" if under else path] = TagSupport(status, note, values, impact)
    return section


def _supported(keys: str, note: str = "", under: str = "", prefix: str = "") -> Section:
    return _tags("supported", " ".join(prefix + key for key in keys.split()), note, under)


def _ignored(keys: str, note: str, under: str = "") -> Section:
    return _tags("ignored", keys, note, under)


def _undrawn(keys: str, note: str, under: str = "") -> Section:
    return _tags("ignored", keys, note, under, "appearance")


def _inert(keys: str, note: str, under: str = "") -> Section:
    """Tags that Gazebo ignores too, or that tune its solver."""
    return _tags("ignored", keys, note, under, "none")


def _harmless(keys: str, note: str, under: str = "") -> Section:
    return _tags("harmless", keys, note, under)


_ODE = "This tunes ODE's solver, and the engine here has its own settings."
_OTHER_ENGINE = "Gazebo itself reads this only for another engine than its default."
_GUI = "This is for Gazebo's window."
_OLD_FRAME = "Before SDF 1.7, Gazebo gave frames here no meaning."
_HANDED_ON = "Handed on whole. What is not understood inside it is reported when the simulation is set up."
_OF_GZ_SIM = "Drawn in gz-sim's look, and not in Classic's."
_NOT_IN_GZ_SIM = "gz-sim does not draw it either."
_PBR_MAPS = "environment_map normal_map emissive_map light_map light_map/@uv_set"
_OURS = "Our own extension: MuJoCo's setting of that name."
_DECAY = "Kept in the description and written back out. As in gz-sim, it slows nothing."
_SPEED_LIMIT = "It binds commands, and in a model for gz-sim also gravity and blows."
_STATE = "Its poses, scales, joint positions, insertions and deletions apply, as do the velocities of one-link models."
_SOUND = "There is no sound."

SDF: Table = {
    "sdf": _supported("@version world model light actor"),
    "world": {
        **_supported("@name include model joint frame light plugin physics scene population road"),
        **_supported("gravity magnetic_field wind/linear_velocity"),
        **_supported("temperature pressure temperature_gradient", under="atmosphere"),
        **_supported("latitude_deg longitude_deg elevation heading_deg", under="spherical_coordinates"),
        **_supported("state", _STATE),
        **_supported("actor"),
        **_ignored("atmosphere/@type=adiabatic", "The atmosphere is adiabatic."),
        **_ignored(
            "surface_model=EARTH_WGS84 world_frame_orientation=ENU surface_axis_equatorial=0 surface_axis_polar=0",
            "The world is on the WGS84 Earth, with x east and y north.",
            under="spherical_coordinates",
        ),
        **_harmless("gui gz:policies", _GUI),
        **_harmless("audio", _SOUND),
    },
    "physics": {
        **_supported("@name @default max_step_size ode/constraints/contact_max_correcting_vel"),
        **_supported("integrator solver iterations tolerance cone impratio", _OURS, prefix="bandstand:"),
        **_supported("noslip_iterations solref solimp density viscosity", _OURS, prefix="bandstand:"),
        **_supported("gravity magnetic_field", "Up to SDF 1.5. Later versions have them in `<world>`."),
        **_inert("type=quick|world iters=50 precon_iters=0 sor=1.3 min_step_size=0.0001", _ODE, "ode/solver"),
        **_inert("use_dynamic_moi_rescaling=0 friction_model=pyramid_model|cone_model", _ODE, "ode/solver"),
        **_inert("cfm=0 erp=0.2 contact_surface_layer=0.001", _ODE, "ode/constraints"),
        **_inert("max_contacts=20", "The engine decides how many points two shapes touch at."),
        **_harmless("island_threads thread_position_correction", "Threads change no result.", "ode/solver"),
        **_supported(
            "real_time_factor real_time_update_rate", "They pace only the stand-ins. For `run`, use `--rate`."
        ),
        **_harmless("@type dart bullet simbody", "`--engine` chooses the engine."),
    },
    "scene": {
        **_supported("ambient background"),
        **_supported("shadows", "In a world for gz-sim, false has no effect, as there, and is a finding."),
        **_tags("approximated", "sky", "A stand-in, in the colours of each Gazebo's own."),
        **_supported("type color start end density", under="fog"),
        **_undrawn("time=10 sunrise=6 sunset=20 clouds", "The sky never changes.", "sky"),
        **_undrawn("sky/cubemap_uri", "gz-sim does not draw it either. A photograph takes it as `--environment`."),
        **_harmless("grid origin_visual", _GUI),
    },
    "include": {
        **_supported("@merge uri name static pose placement_frame plugin model_state"),
        **_ignored("experimental:params", "Edit a copy of the included model instead."),
        **_ignored("namespace", "Give the namespace when spawning, or in each plugin."),
    },
    "population": {
        **_supported("@name pose model model_count box/size cylinder/radius cylinder/length"),
        **_supported("rows cols step", under="distribution"),
        **_supported("distribution/type", "Random positions are the same on every run, and are not Gazebo's."),
        **_harmless("frame", _OLD_FRAME),
    },
    "road": _supported("@name width point material", "Drawn as flat strips. As in Gazebo, nothing collides with it."),
    "actor": {
        **_supported("@name pose link plugin skin/filename skin/scale"),
        **_supported("@name filename scale interpolate_x", under="animation"),
        **_supported("loop delay_start auto_start", under="script"),
        **_supported("@id @type @tension waypoint/time waypoint/pose", under="script/trajectory"),
        **_ignored("joint", "An actor's links move as one."),
        **_harmless("static @static", "No force moves an actor."),
        **_harmless("frame", _OLD_FRAME),
    },
    "model": {
        **_supported("@name @canonical_link @placement_frame pose static self_collide enable_wind"),
        **_supported("link joint frame model include plugin model_state"),
        **_supported("ros2_control transmission", _HANDED_ON),
        **_supported("bandstand:soft_body", "Our own extension: a rope, a cloth or a soft block."),
        **_ignored("gripper", "Grippers hold by friction. Nothing is welded to the palm."),
        **_ignored("@namespace", "Give the namespace when spawning, or in each plugin."),
        **_harmless("allow_auto_disable", "The engine decides what may rest."),
    },
    "frame": _supported("@name @attached_to pose"),
    "pose": _supported("@relative_to @frame @degrees @rotation_format"),
    "link": {
        **_supported("@name pose inertial collision visual light gravity kinematic self_collide enable_wind"),
        **_tags("approximated", "linear angular", _DECAY, "velocity_decay"),
        **_supported("sensor battery", _HANDED_ON),
        **_undrawn("projector particle_emitter", "It is not drawn."),
        **_ignored("audio_sink audio_source", _SOUND),
        **_ignored("plugin", "Gazebo runs no plugin in a link either. Move it to the model or to a sensor."),
        **_harmless("must_be_base_link", _OTHER_ENGINE),
        **_harmless("frame", _OLD_FRAME),
    },
    "inertial": {
        **_supported("@auto mass density pose"),
        **_supported("ixx ixy ixz iyy iyz izz", under="inertia"),
        **_supported("xx xy xz xp xq xr yy yz yp yq yr zz zp zq zr pp pq pr qq qr rr", under="fluid_added_mass"),
        **_harmless("auto_inertia_params", "Inertias of meshes are exact integrals."),
        **_harmless("frame", _OLD_FRAME),
    },
    "collision": {
        **_supported("@name pose geometry surface laser_retro density"),
        **_inert("max_contacts=10", "The engine decides how many points two shapes touch at."),
        **_harmless("auto_inertia_params", "Inertias of meshes are exact integrals."),
        **_harmless("frame", _OLD_FRAME),
    },
    "surface": {
        **_supported("restitution_coefficient threshold", under="bounce"),
        **_supported("mu mu2 fdir1 fdir1/@gz:expressed_in fdir1/@ignition:expressed_in", under="friction/ode"),
        **_supported("slip1 slip2", under="friction/ode"),
        **_supported("coefficient use_patch_radius patch_radius surface_radius", under="friction/torsional"),
        **_supported("collide_without_contact collide_bitmask", under="contact"),
        **_supported("kp kd max_vel min_depth", under="contact/ode"),
        **_supported("solref solimp", _OURS, prefix="bandstand:"),
        **_inert("contact/ode/soft_cfm=0 contact/ode/soft_erp=0.2 friction/torsional/ode/slip=0", _ODE),
        **_ignored("poissons_ratio=0.3 elastic_modulus=-1", "Give a stiffness as <kp>.", "contact"),
        **_ignored("category_bitmask=65535 collide_without_contact_bitmask=1", "Use <collide_bitmask>.", "contact"),
        **_harmless("friction/bullet contact/bullet soft_contact", _OTHER_ENGINE),
    },
    "visual": {
        **_supported("@name pose geometry material transparency cast_shadows visibility_flags laser_retro plugin"),
        **_harmless("meta", _GUI),
        **_harmless("frame", _OLD_FRAME),
    },
    "geometry": {
        **_supported("empty box/size sphere/radius ellipsoid/radii plane/normal plane/size"),
        **_supported("cylinder/radius cylinder/length capsule/radius capsule/length cone/radius cone/length"),
        **_supported("polyline/point polyline/height"),
        **_supported("uri filename scale submesh/name submesh/center @optimization", under="mesh"),
        **_supported("uri size pos texture/diffuse texture/size", under="heightmap"),
        **_ignored("image", "Use a heightmap of the same image."),
        **_undrawn("blend texture/normal", "Terrain is drawn with its first texture alone.", "heightmap"),
        **_harmless("heightmap/use_terrain_paging heightmap/sampling", "Every pixel is used."),
        **_ignored("mesh/convex_decomposition", "The engine decides how finely to divide a mesh."),
    },
    "material": {
        **_supported("ambient diffuse specular emissive shininess lighting double_sided script/uri script/name"),
        **_supported(f"roughness metalness roughness_map metalness_map {_PBR_MAPS}", _OF_GZ_SIM, "pbr/metal"),
        **_supported(_PBR_MAPS, _OF_GZ_SIM, "pbr/specular"),
        **_supported("pbr/metal/albedo_map pbr/specular/albedo_map"),
        **_undrawn("pbr/metal/ambient_occlusion_map", _NOT_IN_GZ_SIM),
        **_undrawn("glossiness=0 glossiness_map specular_map ambient_occlusion_map", _NOT_IN_GZ_SIM, "pbr/specular"),
        **_undrawn("shader/normal_map", "Give it as <pbr><metal><normal_map>, for gz-sim's look."),
        **_undrawn("render_order=0", "Of two surfaces in one plane, the later in the file is seen."),
        **_harmless("shader/@type", "Every pixel is shaded."),
    },
    "light": {
        **_supported("@name @type pose diffuse specular intensity light_on cast_shadows direction"),
        **_supported("range constant linear quadratic", under="attenuation"),
        **_supported("inner_angle outer_angle falloff", under="spot"),
        **_harmless("visualize", _GUI),
        **_harmless("frame", _OLD_FRAME),
    },
    "joint": {
        **_supported("@name @type parent child pose axis axis2"),
        **_supported("thread_pitch screw_thread_pitch gearbox_ratio gearbox_reference_body"),
        **_supported("sensor", _HANDED_ON),
        **_inert("fudge_factor=0|1 cfm=0 erp=0.2 bounce=0 limit/cfm=0 limit/erp=0.2", _ODE, "physics/ode"),
        **_ignored("suspension/cfm=0 suspension/erp=0.2", "Use a prismatic joint with a spring.", "physics/ode"),
        **_ignored("max_force=0 velocity=0", "Command the joint instead.", "physics/ode"),
        **_harmless("cfm_damping implicit_spring_damper", "Damping is always implicit.", "physics/ode"),
        **_harmless("physics/provide_feedback physics/ode/provide_feedback", "Joint forces are always known."),
        **_harmless("physics/simbody", _OTHER_ENGINE),
        **_harmless("frame", _OLD_FRAME),
    },
    "axis": {
        **_supported("xyz xyz/@expressed_in use_parent_model_frame initial_position"),
        **_supported("damping friction spring_reference spring_stiffness", under="dynamics"),
        **_supported("lower upper effort", under="limit"),
        **_supported("limit/velocity", _SPEED_LIMIT),
        **_supported("@joint @axis multiplier offset reference", under="mimic"),
        **_harmless("limit/stiffness limit/dissipation", _OTHER_ENGINE),
    },
}

_SOFT_LIMITS = "Kept in the description. As in Gazebo, the joint itself stops only at its <limit>."

URDF: Table = {
    "robot": {
        **_supported("@name link joint material gazebo origin"),
        **_supported("ros2_control transmission", _HANDED_ON),
        **_ignored("sensor", "Gazebo does not run it either. Put an SDF <sensor> in <gazebo reference>."),
        **_inert("mujoco", "These are options for MuJoCo's own reader."),
        **_harmless("@version", "Every version is read alike."),
    },
    "origin": _supported("@xyz @rpy @quat_xyzw"),
    "link": {
        **_supported("@name inertial visual collision"),
        **_inert("contact", "Gazebo does not read it either. Give <mu1> and <mu2> in <gazebo reference>."),
        **_harmless("@type self_collision_checking collision_checking", "This is for other tools."),
    },
    "inertial": {
        **_supported("origin mass/@value"),
        **_supported("@ixx @ixy @ixz @iyy @iyz @izz", under="inertia"),
    },
    "visual": _supported("@name origin geometry material"),
    "collision": {
        **_supported("@name origin geometry"),
        **_harmless("material @group", "Collision shapes are not drawn."),
    },
    "geometry": {
        **_supported("box/@size sphere/@radius cylinder/@radius cylinder/@length capsule/@radius capsule/@length"),
        **_supported("mesh/@filename mesh/@scale"),
        **_harmless("@name", "Nothing refers to it."),
    },
    "material": _supported("@name color/@rgba texture/@filename"),
    "joint": {
        **_supported("@name @type origin parent/@link child/@link axis/@xyz dynamics/@damping dynamics/@friction"),
        **_supported("@lower @upper @effort", under="limit"),
        **_supported("limit/@velocity", _SPEED_LIMIT),
        **_supported("@joint @multiplier @offset", under="mimic"),
        **_tags("approximated", "@soft_lower_limit @soft_upper_limit", _SOFT_LIMITS, "safety_controller"),
        **_tags("approximated", "@k_position @k_velocity", _SOFT_LIMITS, "safety_controller"),
        **_harmless("calibration", "A simulated joint needs no homing."),
        **_harmless("@dont_collapse", "Links on fixed joints are always kept."),
    },
    "gazebo": {
        **_supported("@reference static material visual collision"),
        **_supported("mu1 mu2 fdir1 kp kd maxVel minDepth laserRetro", "For each collision of the link."),
        **_supported("turnGravityOff selfCollide", "For the link and all that are fixed to it."),
        **_tags("approximated", "dampingFactor", _DECAY),
        **_supported("springStiffness springReference preserveFixedJoint disableFixedJointLumping"),
        **_inert("stopCfm=0 stopErp=0.2 fudgeFactor=0|1", _ODE),
        **_inert("maxContacts=10", "The engine decides how many points two shapes touch at."),
        **_harmless("implicitSpringDamper cfmDamping", "Damping is always implicit."),
        **_harmless("provideFeedback", "Joint forces are always known."),
        **_harmless("canonicalBody", "Gazebo does nothing with it."),
    },
}
