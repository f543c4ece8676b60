"""Sends turns as OpenTelemetry traces. It needs the `otel` extra."""
