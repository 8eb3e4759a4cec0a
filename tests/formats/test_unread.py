from formats.samples import BOX, INERTIAL, clean, model, robot, with_finding, world


def test_a_misspelt_tag_is_answered_with_the_right_one():
    _, finding = with_finding(model(f'<link name="l">\n<colision name="c">{BOX}</colision></link>'))
    assert (finding.kind, finding.line) == ("ignored", 2)
    assert "Did you mean <collision>?" in finding.message


def test_a_misspelt_attribute_is_answered_too():
    _, finding = with_finding(robot(f'<link name="l">{INERTIAL}</link><origin xzy="0 0 1"/>'))
    assert "Did you mean xyz=?" in finding.message


def test_a_tag_at_the_wrong_depth_is_told_where_it_belongs():
    surface = "<surface><friction><mu>0.1</mu></friction></surface>"
    _, finding = with_finding(model(f'<link name="l"><collision name="c">{BOX}{surface}</collision></link>'))
    assert "It belongs in <ode>." in finding.message


def test_a_repeated_tag_is_reported_only_if_it_differs():
    clean(model('<link name="l"><pose>0 0 1 0 0 0</pose><pose>0 0 1.0 0 0 0</pose></link>'))
    read, finding = with_finding(model('<link name="l"><pose>0 0 1 0 0 0</pose><pose>0 0 2 0 0 0</pose></link>'))
    assert read.links[0].pose.xyz == (0, 0, 1)
    assert "Only the first counts" in finding.message


def test_one_fault_on_many_lines_is_one_finding():
    link = f'\n<link name="l%d"><collision name="c">{BOX}<max_contacts>3</max_contacts></collision></link>'
    _, finding = with_finding(model("".join(link % index for index in range(50))))
    assert finding.line == 2
    assert f"also on lines {', '.join(map(str, range(3, 33)))} and 19 more" in finding.message


def test_the_defaults_that_gazebos_window_writes_out_are_no_findings():
    surface = """<surface><contact><ode/><bullet><kp>1e+13</kp></bullet><category_bitmask>65535</category_bitmask>
        </contact><bounce/><friction><torsional><ode><slip>0</slip></ode></torsional><ode/></friction></surface>"""
    material = """<material><script><uri>__default__</uri><name>__default__</name></script>
        <shader type='pixel'><normal_map>__default__</normal_map></shader></material>"""
    link = f"""<link name='l'><pose frame=''>0 0 0 0 -0 0</pose><self_collide>0</self_collide><kinematic>0</kinematic>
        <collision name='c'>{BOX}<max_contacts>10</max_contacts>{surface}</collision>
        <visual name='v'>{BOX}{material}<meta><layer>0</layer></meta></visual></link>"""
    rest = """<gui fullscreen='0'><camera name='user_camera'/></gui><audio><device>default</device></audio><wind/>
        <atmosphere type='adiabatic'/><physics name='default_physics' default='0' type='ode'>
        <real_time_factor>1</real_time_factor><real_time_update_rate>1000</real_time_update_rate></physics>
        <spherical_coordinates><surface_model>EARTH_WGS84</surface_model></spherical_coordinates>"""
    clean(world(f"<model name='m'><allow_auto_disable>1</allow_auto_disable>{link}</model>{rest}", "1.6"))


def test_our_own_extensions_are_carried_for_others_to_interpret():
    collision = (
        f'<collision name="c">{BOX}<surface><contact>\n<bandstand:a>1</bandstand:a></contact></surface></collision>'
    )
    joint = '<joint name="j" type="fixed"><parent>world</parent><child>l</child><bandstand:c/></joint>'
    body = f'<model name="m"><link name="l">{collision}<bandstand:b/></link>{joint}<bandstand:d/></model>'
    read = clean(world(f"{body}<physics><bandstand:e/><bandstand:cone>pyramidal</bandstand:cone></physics>"))
    (inner,) = read.models
    holders = (inner.links[0].collisions[0], inner.links[0], inner.joints[0], inner, read)
    assert [[node.tag[-1] for node in holder.extensions] for holder in holders] == [[letter] for letter in "abcde"]
    assert holders[0].extensions[0].source.line == 2
    assert read.physics.cone == "pyramidal"
