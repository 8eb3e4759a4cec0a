"""The result of measuring noise, as numbers, as SDF and as a plot."""

from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from typing import Any

from lxml import etree

from bandstand.geometry.pose import Array
from bandstand.support.errors import Finding
from bandstand.support.figures import FIGURE_ENDINGS, saved_figure
from bandstand.support.html_report import bullets
from bandstand.support.json_text import for_json
from bandstand.support.notebook import cell_output, record_table
from bandstand.support.storage import require_ending

JSON_VERSION = 1
_PLACES = {
    "angular_velocity": ("imu", "angular_velocity"),
    "linear_acceleration": ("imu", "linear_acceleration"),
    "magnetic_field": ("magnetometer",),
}
_PARAMETERS = ("mean", "stddev", "dynamic_bias_stddev", "dynamic_bias_correlation_time", "precision")


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class SignalNoise:
    """The noise of one signal.

    The first five fields are SDF's noise parameters of those names, and are 0 where the log shows nothing.
    """

    mean: float
    """A gyroscope's bias. What any other sensor should read at rest is not known, so its bias is not."""
    stddev: float
    """Of the white noise in each sample, at `rate`."""
    dynamic_bias_stddev: float
    dynamic_bias_correlation_time: float
    precision: float
    channel: str
    """Such as ``angular_velocity.z``, or empty if its name does not say."""
    unit: str
    rate: float
    density: float
    """Of the white noise, in its unit / √Hz, as data sheets give it."""
    bias_instability: float
    """The least Allan deviation over 0.664. It is only a bound unless the curve levels off."""
    averaging_times: Array = field(repr=False)
    allan_deviation: Array = field(repr=False)
    fitted_deviation: Array = field(repr=False)

    @property
    def parameters(self) -> dict[str, float]:
        """Those of SDF that are not 0."""
        return {name: value for name in _PARAMETERS if (value := getattr(self, name))}


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class MeasuredNoise:
    """What `measure_noise` found in `duration` seconds of the file `log`: the noise of each signal, by its name."""

    log: str
    duration: float
    signals: dict[str, SignalNoise]
    warnings: list[str]
    findings: list[Finding]

    @property
    def errors(self) -> dict[str, float]:
        """The parameters of the signals whose channel is known, as `Sensor.set_errors` takes them."""
        known = [each for each in self.signals.values() if each.channel]
        return {f"{each.channel}.{name}": getattr(each, name) for each in known for name in _PARAMETERS}

    def sdf(self) -> str:
        """Return a ``<sensor>`` for an IMU and for a magnetometer, and a ``<noise>`` for each other signal."""
        roots: dict[str, etree._Element] = {}
        for name, each in self.signals.items():
            noise = etree.Element("noise", type="gaussian_quantized" if each.precision else "gaussian")
            for tag, value in each.parameters.items():
                etree.SubElement(noise, tag).text = f"{value:.6g}"
            if not each.channel:
                label = "".join(filter(str.isprintable, name)).replace("-", "–")
                noise.insert(0, etree.Comment(f" {label}, at {each.rate:.4g} Hz "))
                roots[f"signal {name}"] = noise
                continue
            quantity, axis = each.channel.split(".")
            kind = _PLACES[quantity][0]
            if kind not in roots:
                roots[kind] = etree.Element("sensor", name=kind, type=kind)
                etree.SubElement(roots[kind], "update_rate").text = f"{each.rate:.4g}"
            holder = roots[kind]
            for tag in (*_PLACES[quantity], axis):
                inner = holder.find(tag)
                holder = etree.SubElement(holder, tag) if inner is None else inner
            holder.append(noise)
        return "".join(etree.tostring(each, encoding="unicode", pretty_print=True) for each in roots.values())

    def to_dict(self) -> dict[str, Any]:
        """Return what ``bandstand noise --json`` prints. What is not finite is None."""
        return {"version": JSON_VERSION, **for_json(self), "sdf": self.sdf()}

    def plot(self, path: str | Path) -> None:
        """Draw each Allan deviation with its fit in `path`, a PNG or SVG file."""
        require_ending(Path(path), FIGURE_ENDINGS)
        panels: dict[str, dict[str, SignalNoise]] = {}
        for name, each in self.signals.items():
            if each.allan_deviation.all():
                panels.setdefault(each.channel.partition(".")[0] or name, {})[name] = each
        columns, rows = max(min(len(panels), 2), 1), max(ceil(min(len(panels), 12) / 2), 1)
        title = f"Allan deviation of {Path(self.log).name}: measured (dots) and fitted (lines)"
        with saved_figure(Path(path), (3 + 4 * columns, 0.5 + 4 * rows), title) as canvas:
            for number, (quantity, signals) in enumerate(list(panels.items())[:12], 1):
                axes = canvas.add_subplot(rows, columns, number)
                for name, each in signals.items():
                    (dots,) = axes.loglog(each.averaging_times, each.allan_deviation, ".", label=f" {name}")
                    axes.loglog(each.averaging_times, each.fitted_deviation, color=dots.get_color(), linewidth=1)
                axes.set(xlabel="averaging time (s)", ylabel=f"{quantity} ({each.unit})" if each.unit else quantity)
                for axis in (axes.xaxis, axes.yaxis):
                    axis.set_major_formatter("{x:g}")
                    axis.set_minor_formatter("")
                decades = axes.get_ylim()[1] / axes.get_ylim()[0]
                axes.locator_params(axis="y", subs=(1, 2, 5) if decades < 1e3 else (1,))
                axes.legend(fontsize="small")

    def _repr_html_(self) -> str:
        return cell_output(
            f"The noise in {self.log}, over {self.duration:g} s",
            record_table("Signal", self.signals, "unit mean stddev density bias_instability precision"),
            bullets(self.warnings),
        )
