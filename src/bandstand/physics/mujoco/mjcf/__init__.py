"""What MJCF files add to a MuJoCo model: `translation` builds it, `retuning` edits it, and `keyframes` poses it.

The package `scenes`, beside this one, steps it.
"""
