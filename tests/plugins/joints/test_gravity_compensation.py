from helpers.small_worlds import inertial, plugin, tags, world
from pytest import approx

from bandstand import load


def arm():
    def limb(name, parent, kind, x, axis):
        mass = inertial(2, 0.1).replace("<mass>", "<pose>0.3 0.1 0 0 0 0</pose><mass>")
        joint = f"<pose>-0.1 0 0 0.2 0 0</pose>{tags(parent=parent, child=name)}<axis><xyz>{axis}</xyz></axis>"
        link = f"<link name='{name}'><pose>{x} 0 1 0 0.3 0</pose>{mass}</link>"
        return f"{link}<joint name='{name}_joint' type='{kind}'>{joint}</joint>"

    limbs = limb("upper", "world", "revolute", 0, "0 1 0") + limb("lower", "upper", "prismatic", 0.5, "0.6 0 0.8")
    limbs += limb("hand", "lower", "revolute", 1, "0 1 0")
    return f"<model name='arm'>{limbs}{plugin('libGravityCompensationPlugin.so')}</model>"


def test_an_arm_stays_wherever_it_is_put_whatever_it_weighs():
    sim = load(world(arm(), ground=False))
    sim.joint("arm::upper_joint").set_position(0.7)
    sim.run(0.3)
    sim.link("arm::hand").set_mass(5)
    sim.set_gravity((1, 0, -4))
    sim.run(0.3)
    assert [each.position for each in sim.model("arm").joints.values()] == approx([0.7, 0, 0], abs=1e-6)
