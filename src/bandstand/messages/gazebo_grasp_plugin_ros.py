"""What ``gazebo_grasp_fix`` tells of its grasps."""

from bandstand.messages.base import Message, message


@message
class GazeboGraspEvent(Message):
    """An arm has taken or released an object, which is named by the scoped name of a collision."""

    arm: str = ""
    object: str = ""
    attached: bool = False
