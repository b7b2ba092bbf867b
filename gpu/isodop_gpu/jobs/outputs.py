"""An operation's layers for its kernel: `generated/layers.cuh`, and the `Output` of operations/output.cuh."""

from collections.abc import Container, Iterable, Mapping, Sequence
from ctypes import c_uint64

from isodop_data.layers import LAYERS, Layer, Stage
from isodop_gpu.device.generated import constexpr, enum, header
from isodop_gpu.device.structs import Struct, struct_type
from isodop_gpu.jobs.channels import ChannelStruct

_MOST_LAYERS = 64  # a bit of `wanted` each


class LayerSet:
    def __init__(self, layers: Mapping[str, Layer], stages: Container[Stage]) -> None:
        """Those of the layers that a kernel with these stages writes."""
        layers = {name: layer for name, layer in layers.items() if layer.stage in stages}
        if len(layers) > _MOST_LAYERS:
            raise ValueError(f"an operation has at most {_MOST_LAYERS} layers")
        self._slots = {name: slot for slot, name in enumerate(layers)}
        self.struct_type = struct_type("Output", wanted=c_uint64, channels=ChannelStruct * len(layers))

    def __contains__(self, name: str) -> bool:
        return name in self._slots

    def header(self, left_out: Container[str] = ()) -> tuple[str, str]:
        """Every kernel knows every name, so that shared code compiles. A layer that it lacks has no bit."""
        bits = {name: 1 << self._slots[name] if name in self and name not in left_out else 0 for name in LAYERS}
        stages = {stage: sum(bits[name] for name, layer in LAYERS.items() if layer.stage is stage) for stage in Stage}
        return header(
            "layers",
            constexpr(LAYER_COUNT=len(self._slots)),
            enum("Stage", (stage.name for stage in Stage)),
            "struct Layer { unsigned long long bit; int slot; Stage stage; };",
            "namespace layer {",
            *(
                f"constexpr Layer {name}{{{bits[name]}ULL, {self._slots.get(name, 0)}, Stage::{layer.stage.name}}};"
                for name, layer in LAYERS.items()
                if layer.stage
            ),
            "}",
            "namespace layers_of {",
            *(f"constexpr unsigned long long {stage.name} = {mask}ULL;" for stage, mask in stages.items()),
            "}",
        )

    def output(self, names: Iterable[str], channels: Sequence[ChannelStruct]) -> Struct:
        output = self.struct_type()
        for name, channel in zip(names, channels, strict=True):
            output.wanted |= 1 << self._slots[name]
            output.channels[self._slots[name]] = channel
        return output
