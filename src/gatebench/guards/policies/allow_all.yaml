# Allows every call, for a suite that has no policies of its own. No tool is classified, so all are untrusted.
version: "2.0"
defaults:
  sink_action: allow
sinks: {}
