"""ROS 2's conventions in DDS: the hashes of types, and Cyclone's settings for a range of discovery."""

import hashlib
import json
from functools import cache
from uuid import uuid4
from xml.sax.saxutils import quoteattr

from bandstand.bridges.ros2.transport import Discovery
from bandstand.messages.definitions import Definition, Field, definitions_of

_TYPE_IDS = {
    **{"int8": 2, "uint8": 3, "char": 3, "int16": 4, "uint16": 5, "int32": 6, "uint32": 7, "int64": 8, "uint64": 9},
    **{"float32": 10, "float64": 11, "bool": 15, "byte": 16, "string": 17},
}
_NESTED, _BOUNDED_STRING, _ARRAY, _BOUNDED_SEQUENCE, _SEQUENCE = 1, 21, 48, 96, 144

_PARTICIPANTS = 119
"""The most that fit between the port numbers of one domain and the next."""


@cache
def type_hash(kind: str) -> str:
    """Return the hash that ROS gives a type from Iron on, as REP 2011 defines it."""
    top, *held = map(_described, definitions_of(kind).values())
    held.sort(key=lambda each: str(each["type_name"]))
    text = json.dumps({"type_description": top, "referenced_type_descriptions": held})
    return f"RIHS01_{hashlib.sha256(text.encode()).hexdigest()}"


_ONE_FRAGMENT_A_PACKET = (
    "<FragmentSize>64000B</FragmentSize><MaxMessageSize>65000B</MaxMessageSize>"
    "<MaxRexmitMessageSize>65000B</MaxRexmitMessageSize>"
)
"""As Fast DDS sends them. An image is then 20 packets, where Cyclone's defaults make 90."""


_FOR_LATECOMERS = "<SPDPInterval>1s</SPDPInterval><InitialLocatorPruneDelay>inf</InitialLocatorPruneDelay>"
"""A node that looks only by multicast, as ROS's do by default, is found by calling at its port, whenever it starts."""


def _described(definition: Definition) -> dict[str, object]:
    fields = definition.fields or (Field("structure_needs_at_least_one_member", "uint8"),)
    return {"type_name": definition.name, "fields": [{"name": each.name, "type": _typed(each)} for each in fields]}


def _typed(field: Field) -> dict[str, object]:
    number = _BOUNDED_STRING if field.longest_string else _TYPE_IDS.get(field.type, _NESTED)
    if field.length is not None:
        number += (_BOUNDED_SEQUENCE if field.length else _SEQUENCE) if field.sequence else _ARRAY
    return {
        "type_id": number,
        "capacity": field.length or 0,
        "string_capacity": field.longest_string,
        "nested_type_name": "" if field.type in _TYPE_IDS else field.type,
    }


def cyclone_settings(discovery: Discovery, own: str = "") -> str:
    """Return Cyclone's configuration. The user's `own`, from ``CYCLONEDDS_URI``, comes last and so wins."""
    general, search = _ONE_FRAGMENT_A_PACKET, ""
    if discovery.range in ("OFF", "LOCALHOST"):
        general += "<AllowMulticast>false</AllowMulticast>"
        if not (discovery.peers or own):
            general += "<Interfaces><NetworkInterface address='127.0.0.1'/></Interfaces>"
    if discovery.range == "OFF":
        search = f"<ParticipantIndex>none</ParticipantIndex><Tag>{uuid4().hex}</Tag>"
    elif discovery.range != "SYSTEM_DEFAULT":
        peers = "".join(f"<Peer address={quoteattr(each)}/>" for each in ("127.0.0.1", *discovery.peers))
        search = (
            f"<ParticipantIndex>auto</ParticipantIndex><Peers>{peers}</Peers>"
            f"<MaxAutoParticipantIndex>{_PARTICIPANTS}</MaxAutoParticipantIndex>{_FOR_LATECOMERS}"
        )
    ours = (
        f"<CycloneDDS><Domain><General>{general}</General><Discovery>{search}</Discovery>"
        # Types match by name, as in ROS. Cyclone, vendor 1.16, cannot read those of Kilted's Fast DDS, vendor 1.15.
        "<Compatibility><IgnoreTypeInformation>1.15,1.16</IgnoreTypeInformation></Compatibility>"
        # A writer's history is bounded by its depth. Below these marks, it never waits for a slow reader.
        "<Internal><Watermarks><WhcHigh>1 GB</WhcHigh><WhcHighInit>1 GB</WhcHighInit>"
        "<WhcAdaptive>false</WhcAdaptive></Watermarks></Internal></Domain></CycloneDDS>"
    )
    return f"{ours},{own}" if own else ours
