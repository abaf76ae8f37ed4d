"""Signals written out as tables of numbers: waveforms, series, strokes, clicks and curves."""

from arcwise.io.numbers._signals import are_familiar, names_a_signal, read_signals, read_waveform

__all__ = ["are_familiar", "names_a_signal", "read_signals", "read_waveform"]
