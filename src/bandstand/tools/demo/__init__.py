"""The bundled room and rover, and the tour that ``bandstand demo`` takes."""
