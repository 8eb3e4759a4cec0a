"""What every writer of a description needs: names, meshes, and a set of files that is saved whole."""
