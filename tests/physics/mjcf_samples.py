"""Small MJCF files, each with one family of MuJoCo's features, and the means to run them in plain MuJoCo."""

import mujoco
import numpy as np

FLOOR = '<geom name="floor" type="plane" size="5 5 0.1"/>'
ARM = """
<body name="upper" pos="0 0 0.8">
  <joint name="shoulder" axis="0 1 0" armature="0.02" damping="0.3" range="-60 60"/>
  <geom name="upper" type="capsule" size="0.02" fromto="0 0 0 0.3 0 0"/>
  <geom name="drum" type="cylinder" size="0.04 0.02" pos="0.3 0 0" euler="90 0 0" contype="0" conaffinity="0"/>
  <site name="root" pos="0.05 0 0.06"/><site name="side" pos="0.3 0 0.1"/>
  <body name="lower" pos="0.3 0 0">
    <joint name="elbow" axis="0 1 0" armature="0.01" frictionloss="0.05" range="-100 100"/>
    <geom name="lower" type="capsule" size="0.02" fromto="0 0 0 0.25 0 0"/>
    <site name="tip" pos="0.25 0 0.03"/>
  </body>
</body>"""
HOPPER = """
<body name="trunk" pos="0 0 0.42"><freejoint name="base"/>
  <geom name="trunk" type="box" size="0.15 0.12 0.03"/><site name="imu"/>
  <body name="leg" pos="0 0 -0.05">
    <joint name="knee" type="slide" axis="0 0 1" range="-0.1 0.1" armature="0.1" damping="5"/>
    <geom name="foot" type="box" size="0.2 0.2 0.02" pos="0 0 -0.3" mass="1"/>
    <site name="sole" type="box" size="0.25 0.25 0.05" pos="0 0 -0.3"/>
  </body>
</body>"""
KNEE = '<actuator><position name="knee" joint="knee" kp="3000" kv="400" ctrlrange="-0.02 0.02"/></actuator>'
SERVOS = """<actuator>
  <position name="shoulder" joint="shoulder" kp="30" kv="2"/><position name="elbow" joint="elbow" kp="10" kv="0.5"/>
</actuator>"""
SLIDING = '<keyframe><key name="go" qvel="1.5 0.5 0 1 2 3"/></keyframe>'


def mjcf(bodies, rest="", name="bot"):
    return f'<mujoco model="{name}"><worldbody>{bodies}</worldbody>{rest}</mujoco>'


def thrown(geom, rest="", floor=FLOOR):
    return mjcf(
        f'{floor}<body name="thing" pos="0 0 0.12"><freejoint/><geom name="thing" {geom}/></body>', SLIDING + rest
    )


def arm(rest):
    return mjcf(FLOOR + '<site name="hook" pos="0.2 0 1.3"/>' + ARM, rest)


BOX = 'type="box" size="0.1 0.07 0.05"'
FIXED = '<fixed name="t" {}><joint joint="shoulder" coef="1"/><joint joint="elbow" coef="-0.5"/></fixed>'
CABLE = '<spatial name="t" {}><site site="root"/><geom geom="drum" sidesite="side"/><site site="tip"/></spatial>'
TWO = "".join(
    f'<body name="{name}" pos="{x} 0 {z}"><freejoint/><geom name="{name}" size="0.1"/><site name="{name}"/></body>'
    for name, x, z in (("a", 0, 0.1), ("b", 0.02, 0.35))
)

SAMPLES = {
    "motors": arm('<actuator><motor joint="shoulder" gear="3" ctrlrange="-0.1 0.1"/><motor joint="elbow"/></actuator>'),
    "servos": arm(
        '<option integrator="implicitfast"/><actuator><position joint="shoulder" kp="40" dampratio="1" '
        'inheritrange="1" timeconst="0.05" forcerange="-3 3"/><velocity joint="elbow" kv="4"/></actuator>'
    ),
    "integrators and dampers": arm(
        '<option integrator="implicit"/><actuator><intvelocity joint="shoulder" kp="20" actrange="-0.1 0.1"/>'
        '<damper joint="elbow" kv="2" ctrlrange="0 1"/><cylinder joint="elbow" area="0.5" timeconst="0.1"/></actuator>'
    ),
    "pid and dc motors": arm(
        '<actuator><pid joint="shoulder" kp="20" kv="1" ki="5"/>'
        '<dcmotor joint="elbow" motorconst="0.5" resistance="2" inductance="0.01"/></actuator>'
    ),
    "a plugin's pid": arm(
        '<extension><plugin plugin="mujoco.pid"><instance name="p"><config key="kp" value="20"/>'
        '<config key="kd" value="1"/></instance></plugin></extension>'
        '<actuator><plugin joint="shoulder" plugin="mujoco.pid" instance="p"/></actuator>'
    ),
    "orientation servos": mjcf(
        FLOOR + '<body pos="0 0 1"><joint name="j" type="ball" damping="0.1"/><geom size="0.1" pos="0.1 0 0"/></body>',
        '<actuator><orientation joint="j" kp="20" kv="0.5"/></actuator>',
    ),
    "distance fields": thrown(
        BOX,
        '<extension><plugin plugin="mujoco.sdf.torus"><instance name="t"/></plugin></extension>'
        '<asset><mesh name="ring"><plugin instance="t"/></mesh></asset>',
        floor=FLOOR + '<geom type="sdf" mesh="ring" pos="0.4 0 -0.1"><plugin instance="t"/></geom>',
    ),
    "delays": arm(
        '<actuator><position joint="shoulder" kp="20" delay="0.01" nsample="8"/></actuator>'
        '<sensor><jointpos joint="elbow" delay="0.02" nsample="12"/></sensor>'
    ),
    "disabled groups": arm(
        '<option actuatorgroupdisable="3"/><actuator><motor joint="shoulder" group="3"/>'
        '<motor joint="elbow" group="1"/></actuator>'
    ),
    "thrusters and cranks": arm(
        '<actuator><motor site="tip" gear="0 0 3 0 0 0"/><position site="tip" refsite="root" kp="9" gear="0 0 1"/>'
        '<motor cranksite="tip" slidersite="hook" cranklength="2"/></actuator>'
    ),
    "muscles": arm(
        f'<tendon>{CABLE.format("")}</tendon><actuator><muscle tendon="t" lengthrange="0.4 0.6" force="50"/></actuator>'
    ),
    "fixed tendons": arm(
        "<tendon>"
        + FIXED.format('range="-0.3 0.3" stiffness="2" damping="0.1" frictionloss="0.1" armature="0.01"')
        + '</tendon><actuator><motor tendon="t"/></actuator>'
    ),
    "pulleys": arm(
        '<tendon><spatial range="0 1.05" stiffness="30"><site site="hook"/><site site="tip"/><pulley divisor="2"/>'
        '<site site="hook"/><site site="root"/></spatial></tendon>'
    ),
    "coupled joints": arm('<equality><joint joint1="elbow" joint2="shoulder" polycoef="0.1 -1 0.5 0 0"/></equality>'),
    "tendon equalities": arm(f'<tendon>{FIXED.format("")}</tendon><equality><tendon tendon1="t"/></equality>'),
    "connections": mjcf(
        FLOOR + TWO,
        '<equality><connect body1="b" anchor="0.3 0 0.2"/><weld body1="a" body2="b" relpose="0 0.1 0.3 1 0 0 0.2"/>'
        '<connect site1="a" site2="b" active="false"/></equality>',
    ),
    "several joints and refs": mjcf(
        FLOOR + '<body pos="0 0 1" gravcomp="0.4"><joint axis="0 1 0" ref="20" stiffness="1 0.5" damping="0.01 0.01"/>'
        '<joint axis="1 0 0" pos="0 0.1 0" ref="-35"/><joint type="slide" ref="0.2" range="0.1 0.3"/>'
        '<geom size="0.05" pos="0.2 0.1 0"/><body pos="0.3 0 0"><joint type="ball" range="0 30" stiffness="0.1" '
        'armature="0.001"/><geom size="0.04" pos="0.1 0 0.02"/></body></body>'
    ),
    "sliders": mjcf(
        FLOOR + '<body pos="0 0 0.2"><joint type="slide" axis="1 0 0" armature="1" range="-0.1 0.1"/>'
        '<joint type="slide" axis="0 0 1"/><geom size="0.1"/></body>',
        '<keyframe><key qvel="2 0"/></keyframe>',
    ),
    "fused bodies": mjcf(
        FLOOR + '<body pos="0 0 0.2" euler="10 20 0"><freejoint/><geom size="0.05"/><body pos="0.3 0 0" euler="0 20 0">'
        '<geom type="capsule" size="0.08" fromto="0 0 0 0 0.2 0"/></body></body>',
        '<compiler fusestatic="true"/>',
    ),
    "pyramids": thrown(BOX + ' friction="0.4"'),
    "ellipses": thrown(BOX, '<option cone="elliptic" impratio="10" noslip_iterations="3"/>'),
    "rolling friction": thrown('size="0.1" condim="6" friction="0.8 0.02 0.01" priority="1" solimp="0.015 1 0.023"'),
    "margins": thrown('size="0.1" margin="0.01" gap="0.005" solref="-20000 -50"'),
    "one iteration": thrown(BOX, '<option iterations="1" ls_iterations="5"><flag eulerdamp="disable"/></option>'),
    "pgs": thrown(BOX, '<option solver="PGS" iterations="20"/>'),
    "cg": thrown(BOX, '<option solver="CG"/>'),
    "rk4": thrown(BOX, '<option integrator="RK4" timestep="0.005"/>'),
    "discrete": mjcf(FLOOR + HOPPER, KNEE + '<option integrator="discrete"/>'),
    "speculative": thrown(BOX, '<option><flag speculative="enable"/></option>'),
    "overrides": thrown(BOX, '<option o_solref="0.05 0.5" o_margin="0.01"><flag override="enable"/></option>'),
    "fluids": thrown(
        'type="ellipsoid" size="0.1 0.05 0.02" fluidshape="ellipsoid"', '<option density="900" wind="1 0 0"/>'
    ),
    "pairs": thrown(
        BOX + ' contype="0" conaffinity="0"',
        '<contact><pair geom1="floor" geom2="thing" friction="0.2 0.7 0.01 0 0" condim="4" solref="0.01 1"/></contact>',
    ),
    "exclusions": mjcf(FLOOR + TWO, '<contact><exclude body1="a" body2="b"/></contact>'),
    "masks": mjcf(FLOOR + TWO.replace('size="0.1"', 'size="0.1" conaffinity="0"')),
    "adhesion": thrown(
        BOX + ' margin="0.01"', '<actuator><adhesion body="thing" gain="50" ctrlrange="0 1"/></actuator>'
    ),
    "meshes on terrain": thrown(
        'type="mesh" mesh="rock"',
        '<asset><mesh name="rock" vertex="0 0 0  0.1 0 0.01  0 0.08 0  0.02 0.03 0.07  0.09 0.07 0.02"/>'
        '<hfield name="h" nrow="3" ncol="3" size="2 2 0.1 1" elevation="0 0.3 1  0.2 0 0.5  0 0.1 0"/></asset>',
        floor='<geom type="hfield" hfield="h"/>',
    ),
    "mocap": mjcf(
        FLOOR + TWO + '<body name="hand" mocap="true" pos="0 0 0.5"><geom size="0.02" contype="0"/></body>',
        '<equality><weld body1="hand" body2="b"/></equality><keyframe><key mpos="0.2 0.1 0.6"/></keyframe>',
    ),
    "sensors": mjcf(
        FLOOR + HOPPER,
        KNEE + '<sensor><touch site="sole"/><accelerometer site="imu" cutoff="30"/><gyro site="imu"/>'
        '<force site="sole"/><velocimeter site="imu"/><magnetometer site="imu"/><jointpos joint="knee"/>'
        '<actuatorfrc actuator="knee"/><framequat objtype="body" objname="leg"/><subtreelinvel body="trunk"/>'
        '<framepos objtype="geom" objname="foot" reftype="xbody" refname="world"/><rangefinder site="sole"/>'
        '<distance geom1="trunk" geom2="floor" cutoff="1"/><contact geom1="foot" data="force" reduce="netforce"/>'
        "<clock/></sensor>",
    ),
}


def controls_at(step, count):
    return 0.3 * np.sin(0.02 * step + np.arange(count)) + 0.1


def in_mujoco(text, steps, *, driven=True):
    """Return the model and its data after so many steps from its first keyframe, with the bodies' poses up to date."""
    model = mujoco.MjModel.from_xml_string(text) if isinstance(text, str) else text
    data = mujoco.MjData(model)
    if model.nkey:
        mujoco.mj_resetDataKeyframe(model, data, 0)
    for step in range(0, steps, 10):
        data.ctrl = controls_at(step, model.nu) if driven else data.ctrl
        mujoco.mj_step(model, data, 10)
    mujoco.mj_kinematics(model, data)
    return model, data


def drive(sim, steps, robot=None):
    """Give a simulation the same controls."""
    robot = robot or sim
    for step in range(0, steps, 10):
        robot.ctrl = controls_at(step, len(robot.ctrl))
        sim.step(10)


def poses_of(*models):
    """Return the pose of each of MuJoCo's bodies as a matrix, in their order there."""
    bodies = {
        element.order: model.link(element.link).pose.matrix[:3]
        for model in models
        for element in model.description.mjcf[0].elements
        if element.kind == "body" and element.order
    }
    return np.array([bodies[number] for number in sorted(bodies)])


def poses_in(data):
    return np.concatenate((data.xmat.reshape(-1, 3, 3), data.xpos[..., None]), axis=2)[1:]
