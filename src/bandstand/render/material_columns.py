"""The columns of the table that holds each submesh's material, and of the table of mip-map levels."""

ALBEDO_MAP, NORMAL_MAP, ROUGHNESS_MAP, METALNESS_MAP, EMISSIVE_MAP, LIGHT_MAP, ENVIRONMENT_MAP, MAP_COUNT = range(8)
"""The maps, in the order of `geometry.material.MAPS`. Classic's look has only the first."""

GLOW = 0
"""The colour under the ambient light alone, before the texture multiplies it. In Classic's look it holds `EMISSIVE`."""
DIFFUSE = 3
SPECULAR = 6
EMISSIVE = 9
OPACITY = 12
SHININESS = 13
ROUGHNESS = 14
METALNESS = 15
LIGHTING = 16
"""0 if the surface shows `GLOW` times its texture, whatever the lights."""
ALPHA_CUTOFF = 17
"""Negative if the texture's alpha is its opacity."""
CLEARANCE = 18
"""How far the facets may lie inside the round solid that casts their shadow, in metres."""
BAKED_APART = 19
"""1 if the light map takes the second set of texture coordinates."""
DETAILED = 20
"""1 if its maps change how it takes the light, so that every pixel has to be lit."""
REPEAT = 21
TEXTURE_SIZE = 23
"""The width and height of the first map that it has, or zeros."""
FIRST_LEVELS = 25
"""For each map, the row of the levels that holds it at full size. Row 0 is a white texel, and stands for no map."""
LAST_LEVELS = FIRST_LEVELS + MAP_COUNT
LEVEL_BIASES = LAST_LEVELS + MAP_COUNT
"""For each map, how many halvings larger it is than `TEXTURE_SIZE`."""
MATERIAL_SIZE = LEVEL_BIASES + MAP_COUNT

FIRST_TEXEL, LEVEL_SIZE = 0, 1
"""The columns of the levels: where a level starts among the texels, and its width + 65536 × its height."""
